import { runInNewContext } from 'node:vm';
import { isJsonObject, JsonNumber } from '#conventions';
import { ApiError, badRequest } from './errors.js';

export type Query = Readonly<Record<string, string | undefined>>;

/** Makes one field of an object's JSON. With `only`, a field that is an object may leave out its other keys. */
export type FieldReader<T> = (item: T, only?: string) => unknown;

/** An object's JSON, field by field, so that a list pays only for the fields that it sorts by and shows. */
export type View<T> = Readonly<Record<string, FieldReader<T>>>;

type Json = Record<string, unknown>;

const MAX_PAGE_SIZE = 500;
const FILTER_TIMEOUT = 250;

/** A whole number in the query. */
export function countIn(query: Query, name: string, otherwise: number, most: number = Number.MAX_SAFE_INTEGER): number {
  const text = query[name];
  if (text === undefined) return otherwise;
  if (/^\d+$/.test(text) && Number(text) <= most) return Number(text);
  throw badRequest(`${name} must be a whole number from 0 to ${most}`);
}

/** The view of an object that is its own JSON. */
export function plainView<T extends object>(sample: T | undefined): View<T> {
  return Object.fromEntries(Object.keys(sample ?? {}).map((key) => [key, (item: T) => item[key as keyof T]]));
}

/** Gives the function that makes an object's JSON, with the query's `columns` or else with every field. */
export function renderer<T>(view: View<T>, query: Query): (item: T) => Json {
  const columns = query.columns?.split(',').map((column) => column.trim().split('.'));
  const fields = Object.entries(view)
    .map(([name, read]) => ({ name, read, paths: columns ? below(columns, name) : [[]] }))
    .filter(({ paths }) => paths.length > 0);
  // An object that is given this many keys one at a time becomes a slow dictionary.
  const blank = Object.fromEntries(fields.map(({ name }) => [name, undefined]));
  return (item) => {
    const json: Json = { ...blank };
    for (const { name, read, paths } of fields) json[name] = columns ? pick(read(item), paths) : read(item);
    return json;
  };
}

/** Applies RabbitMQ's `sort`, `sort_reverse`, `columns`, `page`, `page_size`, `name` and `use_regex`. */
export function listing<T>(items: T[], view: View<T>, query: Query): unknown {
  const render = renderer(view, query);
  if (query.page === undefined) return sorted(items, view, query).map(render);

  const page = Number(query.page);
  const size = Number(query.page_size ?? 100);
  if (!Number.isInteger(page) || !Number.isInteger(size) || page < 1 || size < 1 || size > MAX_PAGE_SIZE) {
    const reason = `Invalid pagination parameters: page number ${query.page}, page size ${query.page_size}`;
    throw new ApiError(400, 'invalid_pagination_parameters', reason);
  }
  const matching = filtered(items, view, query);
  const pageCount = Math.ceil(matching.length / size);
  if (page > Math.max(pageCount, 1)) {
    const reason = `Page out of range, page: ${page} page size: ${size}, len: ${matching.length}`;
    throw new ApiError(400, 'page_out_of_range', reason);
  }
  const shown = sorted(matching, view, query).slice((page - 1) * size, page * size);
  return {
    items: shown.map(render),
    page,
    page_count: pageCount,
    page_size: size,
    item_count: shown.length,
    filtered_count: matching.length,
    total_count: items.length,
  };
}

function filtered<T>(items: T[], view: View<T>, { name, use_regex }: Query): T[] {
  if (!name) return items;
  const nameOf = (item: T): string => String(view.name?.(item) ?? '');
  const text = name.toLowerCase();
  if (use_regex !== 'true') return items.filter((item) => nameOf(item).toLowerCase().includes(text));
  try {
    const expression = new RegExp(name, 'i');
    const filter = (): T[] => items.filter((item) => expression.test(nameOf(item)));
    // An expression that backtracks would stop every message, and only a script can be interrupted.
    return runInNewContext('filter()', { filter }, { timeout: FILTER_TIMEOUT });
  } catch (error) {
    throw badRequest(error instanceof SyntaxError ? error.message : 'The regular expression takes too long to match.');
  }
}

function sorted<T>(items: T[], view: View<T>, query: Query): T[] {
  const readers = [query.sort ?? '', 'vhost', 'name'].flatMap((dotted) => {
    const [field = '', ...path] = dotted.split('.');
    const read = Object.hasOwn(view, field) ? view[field] : undefined;
    return read ? [(item: T): unknown => path.reduce(child, read(item, path[0]))] : [];
  });
  const keys = readers.map((read) => items.map(read));
  const order = items.map((_, index) => index);
  order.sort((a, b) => {
    for (const key of keys) if (key[a] !== key[b]) return compare(key[a], key[b]);
    return 0;
  });
  if (query.sort_reverse === 'true') order.reverse();
  return order.map((index) => items[index] as T);
}

function compare(a: unknown, b: unknown): number {
  if (a === undefined || a === null) return -1;
  if (b === undefined || b === null) return 1;
  if (a instanceof JsonNumber || b instanceof JsonNumber) return Number(a) - Number(b) || 0;
  return a < b ? -1 : Number(a > b);
}

function child(value: unknown, key: string): unknown {
  return typeof value === 'object' && value !== null && Object.hasOwn(value, key) ? (value as Json)[key] : undefined;
}

function below(paths: string[][], key: string): string[][] {
  return paths.filter((path) => path[0] === key).map((path) => path.slice(1));
}

function pick(value: unknown, paths: string[][]): unknown {
  if (paths.some((path) => path.length === 0)) return value;
  if (Array.isArray(value)) return value.map((item) => pick(item, paths));
  if (!isJsonObject(value)) return value;
  const wanted = Object.entries(value).filter(([key]) => paths.some((path) => path[0] === key));
  return Object.fromEntries(wanted.map(([key, inner]) => [key, pick(inner, below(paths, key))]));
}
