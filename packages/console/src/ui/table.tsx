import { ArrowDown, ArrowUp } from 'lucide';
import type { ComponentChildren, TargetedKeyboardEvent, VNode } from 'preact';
import { setQuery, useRoute } from '../state/route.js';
import { Icon } from './basics.js';

export interface Column<T> {
  title: string;
  cell: (row: T) => ComponentChildren;
  /** The field by which the broker sorts this column. */
  sort?: string;
  numeric?: boolean;
  /** Left out in a narrow window. */
  minor?: boolean;
}

export interface TableProps<T> {
  columns: Column<T>[];
  rowKey: (row: T) => string;
}

function classOf<T>(column: Column<T>): string {
  return `${column.numeric ? 'numeric' : ''} ${column.minor ? 'minor' : ''}`;
}

function SortingHeading<T>({ column }: { column: Column<T> }): VNode {
  const { sort = 'name', reverse } = useRoute().query;
  const active = sort === column.sort;
  const descendNext = active ? !reverse : column.numeric;
  const onClick = (): void => setQuery({ sort: column.sort, reverse: descendNext || undefined, page: undefined });
  return (
    <th class={classOf(column)} aria-sort={active ? (reverse ? 'descending' : 'ascending') : undefined}>
      <button type="button" onClick={onClick}>
        {column.title}
        {active && <Icon of={reverse ? ArrowDown : ArrowUp} />}
      </button>
    </th>
  );
}

/** The up and down arrows move the focus from row to row. */
export function stepThroughRows(event: TargetedKeyboardEvent<HTMLElement>): void {
  const row = (event.target as Element).closest('tr, .message');
  if (event.key !== 'ArrowDown' && event.key !== 'ArrowUp') return;
  const next = event.key === 'ArrowDown' ? row?.nextElementSibling : row?.previousElementSibling;
  const target = next?.querySelector<HTMLElement>('a, button');
  if (!target) return;
  event.preventDefault();
  target.focus();
}

export function Table<T>({
  columns,
  rowKey,
  rows,
  sortable,
}: TableProps<T> & { rows: T[]; sortable?: boolean }): VNode {
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {columns.map((column) =>
              sortable && column.sort ? (
                <SortingHeading key={column.title} column={column} />
              ) : (
                <th key={column.title} class={classOf(column)}>
                  {column.title || <span class="unseen">Actions</span>}
                </th>
              ),
            )}
          </tr>
        </thead>
        <tbody onKeyDown={stepThroughRows}>
          {rows.map((row) => (
            <tr key={rowKey(row)}>
              {columns.map((column) => (
                <td key={column.title} class={classOf(column)}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
