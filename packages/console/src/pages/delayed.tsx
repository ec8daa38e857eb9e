import { Clock, X } from 'lucide';
import type { VNode } from 'preact';
import { change } from '../api/client.js';
import type { Message, Slice } from '../api/types.js';
import { MessagePages } from '../messages/message-list.js';
import { setQuery, useRoute } from '../state/route.js';
import { duration, time } from '../text/format.js';
import { path } from '../text/url.js';
import { Button, Empty, Page } from '../ui/basics.js';
import { confirmFirst } from '../ui/dialog.js';
import { attempt } from '../ui/toast.js';

type Delayed = Message & { id: string; due_at: number; waiting_for: string[] };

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
      effect: `The message to ${message.exchange}, due at ${time(message.due_at)}, will never be delivered.`,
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
    <Empty icon={Clock} title="No message is waiting for its time">
      Send to a delayed exchange with the <code>delay</code> option or an <code>x-delay</code> header, and the message
      waits here until it is due.
    </Empty>
  );
  const actions = exchange && (
    <Button icon={X} onClick={() => setQuery({ exchange: undefined, page: undefined })}>
      Only {exchange}
    </Button>
  );
  return (
    <Page title="Delayed messages" lead="Held by a delayed exchange, and routed when they fall due." actions={actions}>
      <MessagePages<Delayed, Slice<Delayed> & { now: number }>
        vhost={vhost}
        path={path`/springhare/delayed/${vhost}`}
        query={{ exchange }}
        caption="The soonest first."
        rowKey={({ id }) => id}
        mark={({ due_at, waiting_for }, { now }) => (
          <span class="due">
            <strong>
              {waiting_for.length > 0 ? `waits for room in ${waiting_for.join(', ')}` : `in ${duration(due_at - now)}`}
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
