import { Inbox } from 'lucide';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { change } from '../api/client.js';
import type { Message } from '../api/types.js';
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

export function GetMessages({ vhost, queue }: { vhost: string; queue: string }): VNode {
  const [messages, setMessages] = useState<(Message & { number: number })[]>();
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
      setMessages(got.map((message, index) => ({ ...message, number: index + 1 })));
      setOpen('1');
      return `Took ${plural(got.length, 'message')} from the queue.`;
    };
    const effect = 'They leave the queue for good, and are shown here until you leave this tab.';
    if (ackmode === PUT_BACK) await run();
    else confirmFirst({ title: `Take up to ${plural(count, 'message')} from ${queue}?`, verb: 'Take', effect, run });
  });
  return (
    <Card>
      <form class="inline-form" onSubmit={onSubmit}>
        <Input label="How many" name="count" type="number" min={1} max={500} defaultValue="1" required />
        <Select label="Afterwards" name="ackmode" options={MODES} />
        <button type="submit" class="button primary" aria-busy={busy}>
          Get messages
        </button>
      </form>
      {error && <Notice tone="bad">{error}</Notice>}
      {messages?.length ? (
        <MessageList
          vhost={vhost}
          messages={messages}
          rowKey={({ number }) => String(number)}
          mark={({ number }) => `#${number}`}
          open={open}
          onOpen={setOpen}
        />
      ) : (
        <Empty icon={Inbox} title={messages ? 'The queue had no ready message' : 'Take messages as a consumer would'}>
          {!messages && 'To look without touching the queue, use the Messages tab.'}
        </Empty>
      )}
    </Card>
  );
}
