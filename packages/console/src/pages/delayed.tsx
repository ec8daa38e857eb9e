import { Clock, X } from 'lucide';
import type { VNode } from 'preact';
import { change, isRabbitMq } from '../api/client.js';
import type { Message, Slice } from '../api/types.js';
import { MessagePages } from '../messages/message-list.js';
import { setQuery, useRoute } from '../state/route.js';
import { duration, time } from '../text/format.js';
import { path } from '../text/url.js';
import { Button, Empty, Page } from '../ui/basics.js';
import { confirmFirst } from '../ui/dialog.js';
import { attempt } from '../ui/toast.js';
import { DelayCountsPage } from './delay-counts.js';

type Delayed = Message & { id: string; due_at: number; waiting_for: string[]; retry: boolean };

function Actions({ vhost, message }: { vhost: string; message: Delayed }): VNode {
  const url = path`/springhare/delayed/${vhost}/${message.id}`;
  const deliver = async (): Promise<string> => {
    await change('POST', `${url}/deliver`);
    return 'The message is on its way.';
  };
  const cancel = (): void =>
    confirmFirst({
      title: 'Cancel this delayed message?',
      verb: 'Cancel the message',
      effect: `The ${message.retry ? 'retry' : 'message'} to ${message.exchange || message.routing_key}, due at ${time(message.due_at)}, will never be delivered.`,
      run: async () => {
        await change('DELETE', url);
        return 'Cancelled the message.';
      },
    });
  return (
    <>
      {message.waiting_for.length === 0 && <Button onClick={() => attempt(deliver)}>Deliver now</Button>}
      <Button kind="danger" onClick={cancel}>
        Cancel
      </Button>
    </>
  );
}

export function DelayedPage({ vhost }: { vhost: string }): VNode {
  const { exchange } = useRoute().query;
  const empty = (
    <Empty icon={Clock} title={`No message is waiting for its time in ${vhost}`}>
      This covers delays and retries through the broker, to the exchanges and queues that you may read. An application
      holds each for its last second, and a blocking retry throughout.
    </Empty>
  );
  const actions = exchange && (
    <Button icon={X} onClick={() => setQuery({ exchange: undefined, page: undefined })}>
      Only {exchange}
    </Button>
  );
  if (isRabbitMq()) return <DelayCountsPage vhost={vhost} />;
  return (
    <Page title="Delayed messages" lead="Delays and retries that wait in the broker." actions={actions}>
      <MessagePages<Delayed, Slice<Delayed> & { now: number }>
        vhost={vhost}
        path={path`/springhare/delayed/${vhost}`}
        query={{ exchange }}
        caption="The soonest first."
        mark={({ due_at, waiting_for, retry }, { now }) => (
          <span class="due">
            <strong>
              {waiting_for.length > 0
                ? `waits for room in ${waiting_for.join(', ')}`
                : `${retry ? 'retry ' : ''}in ${duration(due_at - now)}`}
            </strong>{' '}
            {time(due_at)}
          </span>
        )}
        actions={(message) => <Actions vhost={vhost} message={message} />}
        empty={empty}
      />
    </Page>
  );
}
