import { CircleCheck } from 'lucide';
import type { VNode } from 'preact';
import { change } from '../../api/client.js';
import type { Message } from '../../api/types.js';
import { MessagePages } from '../../messages/message-list.js';
import { time } from '../../text/format.js';
import { path } from '../../text/url.js';
import { Badge, Button, Empty, Page } from '../../ui/basics.js';
import { attempt } from '../../ui/toast.js';
import { captionOf, DATABASE_POLL, type Listing } from './listing.js';

type Unsent = Message & { id: string; sent_at: number; state: 'parked' | 'refused' | 'waiting'; error: string | null };

const PATH = '/springhare/database/outbox';

async function replay({ id }: Unsent): Promise<string> {
  await change('POST', PATH + path`/${id}/replay`);
  return 'The application will send it again.';
}

export function OutboxPage({ vhost }: { vhost: string }): VNode {
  return (
    <Page title="Outbox" lead="Messages that were committed, and that the broker has not confirmed yet.">
      <MessagePages<Unsent, Listing<Unsent>>
        vhost={vhost}
        path={PATH}
        every={DATABASE_POLL}
        caption={captionOf('Parked ones first, then refused ones, then those that wait for their turn.')}
        mark={({ sent_at, state }) => (
          <>
            {time(sent_at)} <Badge tone={state === 'waiting' ? 'plain' : 'bad'}>{state}</Badge>
          </>
        )}
        headline={({ error }) =>
          error ? (
            <span class="error" title={error}>
              {error}
            </span>
          ) : undefined
        }
        actions={(row) =>
          row.state === 'parked' && <Button onClick={() => attempt(() => replay(row))}>Send again</Button>
        }
        empty={<Empty icon={CircleCheck} title="Every committed message has been sent" />}
      />
    </Page>
  );
}
