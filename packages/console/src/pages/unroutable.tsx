import { CircleCheck } from 'lucide';
import type { VNode } from 'preact';
import { change, isRabbitMq } from '../api/client.js';
import type { Message } from '../api/types.js';
import { traceHref } from '../messages/message-detail.js';
import { MessagePages } from '../messages/message-list.js';
import { time } from '../text/format.js';
import { path } from '../text/url.js';
import { Absent } from '../ui/absent.js';
import { Badge, Button, Empty, LinkButton, Page } from '../ui/basics.js';
import { confirmFirst } from '../ui/dialog.js';

export function UnroutablePage({ vhost }: { vhost: string }): VNode {
  if (isRabbitMq())
    return (
      <Page title="Unroutable messages">
        <Absent>RabbitMQ keeps no record of the messages that reach no queue.</Absent>
      </Page>
    );
  const url = path`/springhare/unroutable/${vhost}`;
  const clear = (): void =>
    confirmFirst({
      title: 'Clear the list?',
      verb: 'Clear',
      effect: 'This is the broker’s only record of these messages.',
      run: async () => {
        await change('DELETE', url);
        return 'Cleared the list.';
      },
    });
  const empty = (
    <Empty icon={CircleCheck} title={`None was seen in ${vhost}`}>
      This covers the exchanges that you may read, since the broker started or the list was cleared.
    </Empty>
  );
  return (
    <Page title="Unroutable messages" lead="The last 100 messages that reached no queue.">
      <MessagePages<Message & { at: number; origin: 'publish' | 'dead-letter' | 'delay' }>
        vhost={vhost}
        path={url}
        caption="The newest first."
        mark={({ at }) => time(at)}
        tools={() => (
          <Button kind="danger" onClick={clear}>
            Clear
          </Button>
        )}
        actions={(message) => (
          <>
            {message.origin !== 'publish' && (
              <Badge tone="warn">{message.origin === 'delay' ? 'after its delay' : 'dead letter'}</Badge>
            )}
            <LinkButton to={traceHref(vhost, message)}>Why?</LinkButton>
          </>
        )}
        empty={empty}
      />
    </Page>
  );
}
