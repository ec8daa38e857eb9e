import { Inbox } from 'lucide';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { change, isRabbitMq, onSessionEnd } from '../api/client.js';
import type { Message, Queue } from '../api/types.js';
import { Store, useStore } from '../state/store.js';
import { plural } from '../text/format.js';
import { path } from '../text/url.js';
import { Card, Empty, Notice } from '../ui/basics.js';
import { confirmFirst } from '../ui/dialog.js';
import { Input, Select, useSubmit } from '../ui/form.js';
import { MessageList } from './message-list.js';

const PUT_BACK = 'ack_requeue_true';
const MODES: [string, string][] = [
  [PUT_BACK, 'Put them back'],
  ['ack_requeue_false', 'Ack: remove them from the queue'],
  ['reject_requeue_false', 'Reject: dead-letter or drop them'],
];

type Got = Message & { number: number; isTaken: boolean };

/** By queue. Those that have left it stay here until the session ends, since this may be their only copy. */
const gotten = new Store<Record<string, Got[]>>({});
onSessionEnd(() => gotten.set({}));
let lastNumber = 0;

export function GetMessages({ queue: { vhost, name: queue, type } }: { queue: Queue }): VNode {
  const key = JSON.stringify([vhost, queue]);
  const messages = useStore(gotten)[key];
  const [wasEmpty, setWasEmpty] = useState(false);
  const countsReturns = isRabbitMq() && type !== 'classic';
  const [open, setOpen] = useState<string>();
  const { onSubmit, busy, error } = useSubmit(async (values) => {
    const count = Number(values.text('count'));
    const ackmode = values.text('ackmode');
    const run = async (): Promise<string> => {
      // Bodies come whole, since this may be the only copy left.
      const got = await change<Message[]>('POST', path`/queues/${vhost}/${queue}/get`, {
        count,
        ackmode,
        encoding: 'auto',
      });
      // RabbitMQ writes no properties as an empty list.
      const fresh = got.map((message) => ({
        ...message,
        properties: { ...message.properties },
        number: ++lastNumber,
        isTaken: ackmode !== PUT_BACK,
      }));
      gotten.set({ ...gotten.value, [key]: [...fresh, ...(gotten.value[key] ?? []).filter(({ isTaken }) => isTaken)] });
      setOpen(fresh[0] && String(fresh[0].number));
      setWasEmpty(got.length === 0);
      return `Took ${plural(got.length, 'message')} from the queue.`;
    };
    const effect = 'They leave the queue for good, and are shown here until you reload the page or log out.';
    if (ackmode === PUT_BACK) await run();
    else confirmFirst({ title: `Take up to ${plural(count, 'message')} from ${queue}?`, verb: 'Take', effect, run });
  });
  return (
    <Card>
      <form class="inline-form" onSubmit={onSubmit}>
        <Input label="How many" name="count" type="number" min={1} max={500} defaultValue="1" required />
        <Select label="Afterwards" name="ackmode" options={MODES.slice(Number(countsReturns))} />
        <button type="submit" class="button primary" aria-busy={busy}>
          Get messages
        </button>
      </form>
      {error && <Notice tone="bad">{error}</Notice>}
      {countsReturns && (
        <Notice tone="warn">
          Messages cannot be put back here, since each return to a {type} queue counts toward its delivery limit.
        </Notice>
      )}
      {wasEmpty && <Notice tone="warn">The queue had no ready message.</Notice>}
      {messages?.length ? (
        <MessageList
          vhost={vhost}
          messages={messages}
          rowKey={({ number }) => String(number)}
          mark={({ isTaken }) => (isTaken ? 'taken' : 'put back')}
          open={open}
          onOpen={setOpen}
        />
      ) : (
        <Empty icon={Inbox} title="Take messages as a consumer would">
          {!isRabbitMq() && 'To look without touching the queue, use the Messages tab.'}
        </Empty>
      )}
    </Card>
  );
}
