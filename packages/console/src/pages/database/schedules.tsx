import { CalendarClock } from 'lucide';
import type { VNode } from 'preact';
import { change } from '../../api/client.js';
import type { Message } from '../../api/types.js';
import { MessagePages } from '../../messages/message-list.js';
import { useRoute } from '../../state/route.js';
import { time } from '../../text/format.js';
import { visible } from '../../text/names.js';
import { path } from '../../text/url.js';
import { Badge, Button, Empty, Page } from '../../ui/basics.js';
import { confirmFirst } from '../../ui/dialog.js';
import { Filter } from '../../ui/list.js';
import { captionOf, DATABASE_POLL, type Listing } from './listing.js';

type Schedule = Message & { id: string; due_at: number; version: string; of_saga: boolean };

const PATH = '/springhare/database/schedules';

function cancel({ id, due_at, version }: Schedule): void {
  confirmFirst({
    title: `Cancel the schedule ${visible(id)}?`,
    verb: 'Cancel the schedule',
    effect: `Its message, due at ${time(due_at)}, will never be sent.`,
    run: async () => {
      await change('DELETE', PATH + path`?id=${id}&version=${version}`);
      return 'Cancelled the schedule.';
    },
  });
}

export function SchedulesPage({ vhost }: { vhost: string }): VNode {
  const { name: prefix } = useRoute().query;
  return (
    <Page
      title="Schedules"
      lead="Messages that wait in the database for their time."
      actions={<Filter label="Ids that start with" />}
    >
      <MessagePages<Schedule, Listing<Schedule>>
        vhost={vhost}
        path={PATH}
        query={{ prefix }}
        every={DATABASE_POLL}
        caption={captionOf('The soonest first.')}
        mark={({ due_at }) => time(due_at)}
        headline={({ id }) => <code>{visible(id)}</code>}
        actions={(schedule) =>
          schedule.of_saga ? (
            <Badge>a saga’s timeout</Badge>
          ) : (
            <Button kind="danger" onClick={() => cancel(schedule)}>
              Cancel
            </Button>
          )
        }
        empty={
          <Empty
            icon={CalendarClock}
            title={prefix ? `No schedule’s id starts with “${prefix}”` : 'No schedule is waiting'}
          />
        }
      />
    </Page>
  );
}
