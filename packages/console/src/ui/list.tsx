import { ChevronLeft, ChevronRight, Search, SearchX } from 'lucide';
import type { ComponentChildren, TargetedKeyboardEvent, VNode } from 'preact';
import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import { usePoll } from '../api/poll.js';
import type { Named, Paged } from '../api/types.js';
import { setQuery, usePageNumber, useRoute } from '../state/route.js';
import { count } from '../text/format.js';
import { Button, Card, Empty, Icon, Loaded } from './basics.js';
import { Table, type TableProps } from './table.js';

const PAGE_SIZE = 50;
export const TYPING_PAUSE = 150;

/** A search box whose text is the `name` in the address. */
export function Filter({ label }: { label: string }): VNode {
  const applied = useRoute().query.name ?? '';
  const [text, setText] = useState(applied);
  useLayoutEffect(() => setText(applied), [applied]);
  useEffect(() => {
    if (text === applied) return;
    const timer = setTimeout(() => setQuery({ name: text, page: undefined, exact: undefined }), TYPING_PAUSE);
    return () => clearTimeout(timer);
  }, [text, applied]);
  const enterResults = (event: TargetedKeyboardEvent<HTMLElement>): void => {
    if (event.key !== 'ArrowDown') return;
    event.preventDefault();
    event.currentTarget.closest('.card')?.querySelector<HTMLElement>('tbody a, .node, .message button')?.focus();
  };
  return (
    <div class="filter">
      <Icon of={Search} />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        value={text}
        spellcheck={false}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={enterResults}
      />
      <kbd>/</kbd>
    </div>
  );
}

export function Pager({ total, size }: { total: number; size: number }): VNode {
  const page = usePageNumber();
  const last = Math.max(1, Math.ceil(total / size));
  const turnTo = (wanted: number): void => setQuery({ page: wanted > 1 ? wanted : undefined });
  useEffect(() => {
    if (page > last) turnTo(last);
  }, [page, last]);
  if (last === 1) return <span class="pager">{total > 0 && `${count(total)} in all`}</span>;
  return (
    <span class="pager">
      {count((page - 1) * size + 1)}–{count(Math.min(total, page * size))} of {count(total)}
      <Button icon={ChevronLeft} label="Previous page" repeats disabled={page <= 1} onClick={() => turnTo(page - 1)} />
      <Button icon={ChevronRight} label="Next page" repeats disabled={page >= last} onClick={() => turnTo(page + 1)} />
    </span>
  );
}

export function NoMatch(): VNode {
  const { name } = useRoute().query;
  const clear = <Button onClick={() => setQuery({ name: undefined })}>Clear the filter</Button>;
  return <Empty icon={SearchX} title={`Nothing matches “${name}”`} action={clear} />;
}

interface ListProps<T> extends TableProps<T> {
  /** Plural, for the filter's label. */
  noun: string;
  empty: ComponentChildren;
  actions?: ComponentChildren;
  /** What the filter searches, if not each row's key. */
  textOf?: (row: T) => string;
}

function Listing<T>({
  noun,
  empty,
  actions,
  page,
  ...table
}: ListProps<T> & { page: Paged<T>; sortable?: boolean }): VNode {
  if (page.total_count === 0) return <>{empty}</>;
  return (
    <>
      <div class="toolbar">
        <Filter label={`Filter ${noun}`} />
        <Pager total={page.filtered_count} size={PAGE_SIZE} />
        {actions}
      </div>
      {page.filtered_count === 0 ? <NoMatch /> : <Table {...table} rows={page.items} />}
    </>
  );
}

export const byName = (row: Named): string => row.name;

interface PagedListProps<T> extends Omit<ListProps<T>, 'rowKey'> {
  path: string;
  /** Those that the columns need beyond their `sort`. */
  fields: string;
}

/** A list that the broker sorts and pages. It filters by name alone, so a search of `textOf` is done here. */
export function PagedList<T extends Named>({ path, fields, textOf, ...list }: PagedListProps<T>): VNode {
  const { name, sort = 'name', reverse } = useRoute().query;
  const columns = [fields, ...list.columns.flatMap((column) => column.sort ?? [])].join();
  const number = usePageNumber();
  const paging = name && textOf ? {} : { page: number, page_size: PAGE_SIZE, name };
  const polled = usePoll<Paged<T> | T[]>(path, { query: { ...paging, sort, sort_reverse: Boolean(reverse), columns } });
  const pastTheEnd = polled.error?.code === 'page_out_of_range';
  useEffect(() => {
    if (pastTheEnd) setQuery({ page: undefined });
  }, [pastTheEnd]);
  return (
    <Card>
      <Loaded from={pastTheEnd ? {} : polled}>
        {(data) => (
          <Listing
            {...list}
            sortable
            rowKey={byName}
            page={Array.isArray(data) ? pageOf(data, textOf ?? byName, name, number) : data}
          />
        )}
      </Loaded>
    </Card>
  );
}

function pageOf<T>(rows: T[], textOf: (row: T) => string, filter: string | undefined, number: number): Paged<T> {
  const wanted = filter?.toLowerCase();
  const matching = wanted ? rows.filter((row) => textOf(row).toLowerCase().includes(wanted)) : rows;
  const items = matching.slice((number - 1) * PAGE_SIZE, number * PAGE_SIZE);
  return { items, filtered_count: matching.length, total_count: rows.length };
}

/** A list that the API only gives whole. */
export function WholeList<T>({ rows, textOf, ...list }: ListProps<T> & { rows: T[] }): VNode {
  return (
    <Card>
      <Listing {...list} page={pageOf(rows, textOf ?? list.rowKey, useRoute().query.name, usePageNumber())} />
    </Card>
  );
}
