import { Contract, contractNameIn, invalidOption, isOnRouteOf, messageOf, refuseUnknownKeys } from '#client';
import { show } from './narration.js';
import type { Failure, MessageRecord, Sent } from './records.js';

export type Class<T> = abstract new (...values: never[]) => T;

/** Text that the error's message contains, a pattern that it matches, or the error's class. */
export type ErrorMatcher = string | RegExp | Class<Error>;

/** Chooses among records. All that it names must hold. */
export interface Criteria<T = unknown, C extends Contract = Contract<unknown, T>> {
  /** The message names this contract, or names none and has its exchange and routing key. Default: any. */
  contract?: C;
  /** The payload's class. Default: any. */
  type?: Class<T>;
  /** A test of your own, which must return true. Default: none. */
  where?: (payload: T, record: MessageRecord<T>) => boolean;
  /** The exchange that it was sent to. Default: any. */
  exchange?: string;
  /** Its exact routing key. Default: any. */
  routingKey?: string;
  /** Where it was received or, for a send, a queue that it reached. Default: any. */
  queue?: string;
  /** The name of one of the application's `connections`. Default: any. */
  connection?: string;
  /** Text that the error's message contains, a pattern that it matches, or the error's class. Default: any. */
  error?: ErrorMatcher;
}

export interface Expectation<T = unknown, C extends Contract = Contract<unknown, T>> extends Criteria<T, C> {
  /** The exact number, once the application is idle. Default: at least one. */
  times?: number;
  /** Real milliseconds to wait. Default: the test's `timeout`. */
  timeout?: number;
}

/** A class alone is the payload's type, and a contract alone the message's. */
export type Query<T, Long = Criteria<T>> = Class<T> | Contract<unknown, T> | Long;

/** A send's payload is what was given, which for a contract is its input. */
export type SentQuery<T, Long = Criteria<T, Contract<T>>> = Class<T> | Contract<T> | Long;

export type AnyQuery<T> = Class<T> | Contract | Expectation<T, Contract>;

const KEYS = [
  'contract',
  'type',
  'where',
  'exchange',
  'routingKey',
  'queue',
  'connection',
  'error',
  'times',
  'timeout',
];

/** A misspelt key would match everything, and let the test pass. */
export function toCriteria<T>(query: AnyQuery<T> = {}): Expectation<T, Contract> {
  if (query instanceof Contract) return { contract: query };
  if (typeof query === 'function') return { type: query };
  if (typeof query !== 'object' || query === null || query instanceof RegExp)
    throw invalidOption(
      `Name a payload class, a contract, or criteria such as { queue: 'orders' }, not ${show(query)}.`,
    );
  refuseUnknownKeys(query, KEYS, 'The criterion ');
  return query;
}

export function matches<T>(
  record: MessageRecord & Partial<Pick<Sent & Failure, 'queue' | 'queues' | 'error'>>,
  criteria: Criteria<T, Contract>,
): boolean {
  const { contract, type, where, queue, error } = criteria;
  const { payload, exchange, routingKey } = record;
  // The default exchange routes by name, which holds also where the broker does not tell the queues.
  const queues = record.queues ? [...record.queues, ...(exchange === '' ? [routingKey] : [])] : [record.queue];
  return (
    (['exchange', 'routingKey', 'connection'] as const).every(
      (key) => (criteria[key] ?? record[key]) === record[key],
    ) &&
    (queue === undefined || queues.includes(queue)) &&
    (error === undefined || isError(record.error, error)) &&
    (contract === undefined || isOf(contract, record)) &&
    (type === undefined || Object(payload) instanceof type) &&
    (where === undefined || where(payload as T, record as MessageRecord<T>))
  );
}

function isOf(contract: Contract, { message, exchange, routingKey }: MessageRecord): boolean {
  const name = contractNameIn(message.properties.headers);
  if (name !== undefined) return name === contract.name;
  return exchange === contract.exchangeName && isOnRouteOf(contract, exchange, routingKey);
}

function isError(error: unknown, matcher: ErrorMatcher): boolean {
  if (typeof matcher === 'function') return error instanceof matcher;
  if (error === undefined) return false;
  return typeof matcher === 'string' ? messageOf(error).includes(matcher) : messageOf(error).search(matcher) >= 0;
}

export function describeCriteria<T>({
  contract,
  type,
  where,
  times: _times,
  timeout: _timeout,
  ...rest
}: Expectation<T, Contract>): string {
  const parts = Object.entries(rest)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key} ${typeof value === 'function' ? value.name : show(value)}`);
  if (where) parts.push(String(where));
  return `${(contract ?? type)?.name ?? 'a message'}${parts.length > 0 ? ` (${parts.join(', ')})` : ''}`;
}
