import { CircleCheck, RotateCcw } from 'lucide';
import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { PARKED_SUFFIX } from '#conventions';
import { change } from '../api/client.js';
import { type Polled, usePoll } from '../api/poll.js';
import type { Message, Named } from '../api/types.js';
import { MessagePages } from '../messages/message-list.js';
import { href, setQuery, useRoute } from '../state/route.js';
import { count, plural } from '../text/format.js';
import { path } from '../text/url.js';
import { Badge, Button, Card, Empty, Loaded, Page } from '../ui/basics.js';
import { confirmFirst, FormDialog, openDialog } from '../ui/dialog.js';
import { attempt } from '../ui/toast.js';

type ParkingQueue = Named & { messages: number };
type Parked = Message & { id: string; error: string | null; undelivered: boolean };

const LISTED_QUEUES = 100;

export function useParkingQueues(vhost: string): Polled<ParkingQueue[]> {
  return usePoll(path`/springhare/parked/${vhost}`);
}

async function replay(url: string, which: { ids: string[] } | { all: true }): Promise<string> {
  const { replayed, failed, reasons } = await change<{ replayed: number; failed: number; reasons: string[] }>(
    'POST',
    `${url}/replay`,
    which,
  );
  const done = `Replayed ${plural(replayed, 'message')}.`;
  if (failed) throw new Error(`${done} ${count(failed)} stayed parked: ${reasons.join('; ')}`);
  if (!replayed) throw new Error('Nothing was replayed: it is no longer parked.');
  return done;
}

function discard(url: string, { id, error }: Parked): void {
  confirmFirst({
    title: 'Discard this parked message?',
    verb: 'Discard',
    effect: `The message${error ? ` that failed with “${error.slice(0, 200)}”` : ''} will be gone for good.`,
    run: async () => {
      const { discarded } = await change<{ discarded: number }>('POST', `${url}/discard`, { ids: [id] });
      return `Discarded ${plural(discarded, 'message')}.`;
    },
  });
}

function ParkedMessages({ vhost, queue }: { vhost: string; queue: string }): VNode {
  const url = path`/springhare/parked/${vhost}/${queue}`;
  const replayAll = (total: number): void =>
    openDialog(
      <FormDialog
        title={`Replay ${plural(total, 'message')}?`}
        verb="Replay all"
        run={() => replay(url, { all: true })}
      >
        <p class="muted">
          Each message in {queue} goes back to the queue that it failed on, or to its exchange if it is undelivered.
          Those that fail again are parked again.
        </p>
      </FormDialog>,
    );
  return (
    <MessagePages<Parked>
      vhost={vhost}
      path={url}
      caption="A replay goes to the original queue alone, or to the exchange of an undelivered message."
      rowKey={({ id }) => id}
      mark={({ undelivered }) => (undelivered ? <Badge tone="warn">undelivered</Badge> : null)}
      headline={({ error }) => <span class="error">{error ?? 'No error was recorded'}</span>}
      tools={({ total }) => (
        <Button kind="primary" icon={RotateCcw} onClick={() => replayAll(total)}>
          Replay all
        </Button>
      )}
      actions={(message) => (
        <>
          <Button onClick={() => attempt(() => replay(url, { ids: [message.id] }))}>Replay</Button>
          <Button kind="danger" onClick={() => discard(url, message)}>
            Discard
          </Button>
        </>
      )}
      empty={<Empty icon={CircleCheck} title={`${queue} is empty`} />}
    />
  );
}

function ParkingLot({ vhost, queues }: { vhost: string; queues: ParkingQueue[] }): VNode {
  const { queue: chosen } = useRoute().query;
  const occupied = queues.filter(({ name, messages }) => messages > 0 || name === chosen);
  const first = occupied[0]?.name;
  // The choice goes into the address, so that the list does not switch queues under the pointer.
  useEffect(() => {
    if (!chosen && first) setQuery({ queue: first });
  }, [chosen, first]);
  if (!chosen && !first)
    return (
      <Card>
        <Empty icon={CircleCheck} title="Nothing is parked">
          When a listener has failed on a message three times, or cannot read it, the message waits here with its error.
          So does a delayed message that reaches no queue.
        </Empty>
      </Card>
    );
  return (
    <>
      <nav class="chips" aria-label="Parking queues">
        {occupied
          .filter(({ name }, index) => index < LISTED_QUEUES || name === chosen)
          .map(({ name, messages }) => (
            <a key={name} href={href(['parked'], { queue: name })} aria-current={name === chosen && 'page'}>
              {name} <Badge tone={messages ? 'bad' : 'plain'}>{count(messages)}</Badge>
            </a>
          ))}
        {occupied.length > LISTED_QUEUES && (
          <a href={href(['queues'], { name: PARKED_SUFFIX })}>All {count(occupied.length)} queues</a>
        )}
      </nav>
      {chosen && <ParkedMessages key={chosen} vhost={vhost} queue={chosen} />}
    </>
  );
}

export function ParkedPage({ vhost }: { vhost: string }): VNode {
  const polled = useParkingQueues(vhost);
  return (
    <Page
      title="Parked messages"
      lead="Messages that a listener gave up on, and delayed ones that reached no queue. Mend the cause, then replay them."
    >
      <Loaded from={polled}>{(queues) => <ParkingLot vhost={vhost} queues={queues} />}</Loaded>
    </Page>
  );
}
