import { type IconNode, Pencil, Plus, Trash2 } from 'lucide';
import type { VNode } from 'preact';
import { change } from '../../api/client.js';
import { SLOWLY, usePoll } from '../../api/poll.js';
import { Button, Empty, Loaded } from '../../ui/basics.js';
import { openDialog } from '../../ui/dialog.js';
import { WholeList } from '../../ui/list.js';
import type { Column } from '../../ui/table.js';
import { type Editing, Editor } from './editor.js';

interface RecordsProps<T> extends Editing<T> {
  noun: [singular: string, plural: string];
  icon: IconNode;
  /** What such records are for, shown while there are none. */
  purpose: string;
  listPath: string;
  columns: Column<T>[];
  /** Completes the question with what a deletion does, and asks it. */
  askToDelete: (question: Deletion, record: T) => void;
}

interface Deletion {
  title: string;
  verb: string;
  run: () => Promise<string>;
}

/** Lists, adds, edits and deletes things that the API keeps with PUT and DELETE. */
export function Records<T extends object>({
  noun: [noun, nouns],
  icon,
  purpose,
  listPath,
  columns,
  askToDelete,
  ...editing
}: RecordsProps<T>): VNode {
  const { pathOf, nameOf } = editing;
  const polled = usePoll<T[]>(listPath, { every: SLOWLY });
  const edit = (record?: T): void => openDialog(<Editor {...editing} noun={noun} record={record} />);
  const remove = (record: T): void => {
    const run = async (): Promise<string> => {
      await change('DELETE', pathOf(record));
      return `Deleted ${noun} ${nameOf(record)}.`;
    };
    askToDelete({ title: `Delete ${noun} ${nameOf(record)}?`, verb: 'Delete', run }, record);
  };
  const add = (
    <Button kind="primary" icon={Plus} onClick={() => edit()}>
      New {noun}
    </Button>
  );
  const buttons = (record: T): VNode => (
    <>
      <Button kind="quiet" icon={Pencil} label={`Edit ${nameOf(record)}`} onClick={() => edit(record)} />
      <Button kind="quiet" icon={Trash2} label={`Delete ${nameOf(record)}`} onClick={() => remove(record)} />
    </>
  );
  const empty = (
    <Empty icon={icon} title={`No ${nouns}`} action={add}>
      {purpose}
    </Empty>
  );
  return (
    <Loaded from={polled}>
      {(rows) => (
        <WholeList
          noun={nouns}
          rows={rows}
          rowKey={nameOf}
          columns={[...columns, { title: '', numeric: true, cell: buttons }]}
          actions={add}
          empty={empty}
        />
      )}
    </Loaded>
  );
}
