import { CircleCheck, RefreshCw } from 'lucide';
import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { change } from '../../api/client.js';
import { usePoll } from '../../api/poll.js';
import type { Message, Slice } from '../../api/types.js';
import { MessagePages } from '../../messages/message-list.js';
import { useRoute } from '../../state/route.js';
import { count, plural, time } from '../../text/format.js';
import { path } from '../../text/url.js';
import { Absent } from '../../ui/absent.js';
import { Badge, Button, Card, Empty, Loaded, Notice } from '../../ui/basics.js';
import { confirmFirst } from '../../ui/dialog.js';
import { attempt, toast } from '../../ui/toast.js';
import { act, type Groups } from './api.js';
import { GroupTable } from './groups.js';

type Parked = Message & {
  id: string;
  error: string | null;
  undelivered: boolean;
  parked_at: number | null;
};

const REPLAY_GOES = 'A replay goes to the original queue alone, or to the exchange of an undelivered message.';

function discard(url: string, { id, error }: Parked): void {
  confirmFirst({
    title: 'Discard this parked message?',
    verb: 'Discard',
    effect: `The message${error ? ` that failed with “${error.slice(0, 200)}”` : ''} will be gone for good.`,
    run: () => act(url, 'discard', { ids: [id] }),
  });
}

function Messages({ vhost, url }: { vhost: string; url: string }): VNode {
  const { group } = useRoute().query;
  return (
    <MessagePages<Parked, Slice<Parked> & { counted?: number }>
      vhost={vhost}
      path={url}
      query={{ group }}
      caption={({ total, counted = total }) =>
        `${group ? 'Those of the chosen error. ' : ''}${counted > total ? `The first ${count(total)} of ${count(counted)}. ` : ''}${REPLAY_GOES}`
      }
      mark={({ undelivered, parked_at }) => (
        <>
          {parked_at !== null && time(parked_at)} {undelivered && <Badge tone="warn">undelivered</Badge>}
        </>
      )}
      headline={({ error }) => <span class="error">{error ?? 'No error was recorded'}</span>}
      actions={(message) => (
        <>
          <Button onClick={() => attempt(() => act(url, 'replay', { ids: [message.id] }))}>Replay</Button>
          <Button kind="danger" onClick={() => discard(url, message)}>
            Discard
          </Button>
        </>
      )}
      empty={
        <Empty icon={CircleCheck} title={group ? 'No message with this error is listed' : 'No message is listed'} />
      }
    />
  );
}

function Reading({
  url,
  of: { state, note, read, at, ready },
}: {
  url: string;
  of: NonNullable<Groups['reading']>;
}): VNode {
  if (state === 'refused') return <Absent>{note}</Absent>;
  if (state === 'running')
    return (
      <Notice tone="warn" icon={RefreshCw}>
        Reading the queue: {plural(read ?? 0, 'message')} so far.
      </Notice>
    );
  const start = (): void => void change('POST', `${url}/read`).catch(({ message }: Error) => toast(message, 'bad'));
  return (
    <div class="toolbar card">
      <span class="caption">
        {at !== undefined && `Read at ${time(at)}. `}The queue has {plural(ready, 'ready message')} now. {note}
      </span>
      <Button icon={RefreshCw} onClick={start}>
        {state === 'done' ? 'Read again' : 'Read them'}
      </Button>
    </div>
  );
}

export function FailureQueueView({ vhost, queue }: { vhost: string; queue: string }): VNode {
  const url = path`/springhare/parked/${vhost}/${queue}`;
  const isReading = useRef(false);
  const polled = usePoll<Groups>(`${url}/groups`, {
    every: isReading.current ? 300 : undefined,
    hold: () => document.querySelector('.groups button:hover') !== null && !isReading.current,
  });
  isReading.current = polled.data?.reading?.state === 'running';
  return (
    <Loaded from={polled} missing="No such queue">
      {(groups) => (
        <>
          {groups.reading && <Reading url={url} of={groups.reading} />}
          {groups.total > 0 && <GroupTable url={url} of={groups} />}
          {groups.total > 0 && <Messages key={groups.reading?.at} vhost={vhost} url={url} />}
          {groups.total === 0 && (groups.reading?.ready ?? 0) === 0 && !isReading.current && (
            <Card>
              <Empty icon={CircleCheck} title={`${queue} has no ready message`} />
            </Card>
          )}
        </>
      )}
    </Loaded>
  );
}
