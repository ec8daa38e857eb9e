import { type IconNode, Pencil, Plus, Trash2 } from 'lucide';
import type { VNode } from 'preact';
import { change } from '../../api/client.js';
import { SLOWLY, usePoll } from '../../api/poll.js';
import { Button, Empty, Loaded } from '../../ui/basics.js';
import { confirmFirst, FormDialog, openDialog } from '../../ui/dialog.js';
import type { FormValues } from '../../ui/form.js';
import { WholeList } from '../../ui/list.js';
import type { Column } from '../../ui/table.js';

interface RecordsProps<T> {
  noun: [singular: string, plural: string];
  icon: IconNode;
  /** What such records are for, shown while there are none. */
  purpose: string;
  listPath: string;
  pathOf: (record: T) => string;
  nameOf: (record: T) => string;
  columns: Column<T>[];
  /** The inputs of the dialog; `record` is missing for a new one. */
  form: (record?: T) => VNode;
  read: (values: FormValues, record?: T) => T;
  /** What deleting it does. */
  effect: (record: T) => string;
}

/** Lists, adds, edits and deletes things that the API keeps with PUT and DELETE. */
export function Records<T>({
  noun: [noun, nouns],
  icon,
  purpose,
  listPath,
  pathOf,
  nameOf,
  columns,
  form,
  read,
  effect,
}: RecordsProps<T>): VNode {
  const polled = usePoll<T[]>(listPath, { every: SLOWLY });
  const edit = (record?: T): void => {
    const save = async (values: FormValues): Promise<string> => {
      const saved = read(values, record);
      // A PUT would replace it without a word.
      if (!record && polled.data?.some((other) => pathOf(other) === pathOf(saved)))
        throw new Error(`The ${noun} ${nameOf(saved)} exists already. Edit it from the list.`);
      await change('PUT', pathOf(saved), saved);
      return `Saved ${noun} ${nameOf(saved)}.`;
    };
    openDialog(
      <FormDialog title={record ? `Edit ${noun} ${nameOf(record)}` : `New ${noun}`} verb="Save" run={save}>
        {form(record)}
      </FormDialog>,
    );
  };
  const remove = (record: T): void =>
    confirmFirst({
      title: `Delete ${noun} ${nameOf(record)}?`,
      verb: 'Delete',
      effect: effect(record),
      run: async () => {
        await change('DELETE', pathOf(record));
        return `Deleted ${noun} ${nameOf(record)}.`;
      },
    });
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
