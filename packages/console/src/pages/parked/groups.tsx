import { RotateCcw } from 'lucide';
import type { VNode } from 'preact';
import { href, useRoute } from '../../state/route.js';
import { count, time } from '../../text/format.js';
import { visible } from '../../text/names.js';
import { Button, Card } from '../../ui/basics.js';
import { openDialog } from '../../ui/dialog.js';
import { type Column, Table } from '../../ui/table.js';
import type { Action, Group, Groups } from './api.js';
import { BulkDialog } from './bulk-dialog.js';

const timeOrDash = (at: number | null): string => (at === null ? '–' : time(at));

export function GroupTable({ url, of: { groups, total_groups: total } }: { url: string; of: Groups }): VNode {
  const { queue, group: chosen } = useRoute().query;
  const ask = (action: Action, group?: Group): void =>
    openDialog(<BulkDialog url={url} action={action} group={group} />);
  const columns: Column<Group>[] = [
    {
      title: 'Error',
      cell: ({ id, error }) => (
        <a
          class="name"
          href={href(['parked'], { queue, group: id === chosen ? undefined : id })}
          aria-current={id === chosen}
        >
          {error || 'No error was recorded'}
        </a>
      ),
    },
    { title: 'Failed on', minor: true, cell: ({ original_queue: name }) => visible(name ?? '') },
    { title: 'Messages', numeric: true, cell: (group) => count(group.count) },
    { title: 'First', minor: true, cell: ({ first_at }) => timeOrDash(first_at) },
    { title: 'Last', minor: true, cell: ({ last_at }) => timeOrDash(last_at) },
    {
      title: '',
      numeric: true,
      cell: (group) => (
        <>
          <Button onClick={() => ask('replay', group)}>Replay these</Button>{' '}
          <Button kind="danger" onClick={() => ask('discard', group)}>
            Discard these
          </Button>
        </>
      ),
    },
  ];
  const all = (
    <>
      <Button kind="danger" onClick={() => ask('discard')}>
        Discard all
      </Button>
      <Button kind="primary" icon={RotateCcw} onClick={() => ask('replay')}>
        Replay all
      </Button>
    </>
  );
  return (
    <Card
      title={total > groups.length ? `The ${groups.length} commonest of ${count(total)} errors` : 'By error'}
      actions={all}
    >
      <div class="groups">
        <Table rows={groups} rowKey={({ id }) => id} columns={columns} />
      </div>
    </Card>
  );
}
