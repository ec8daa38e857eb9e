import type { QueueDefinition } from '../definitions.js';
import { assertSame, assertSameArguments } from '../equivalence.js';
import { preconditionFailed, ReplyError } from '../errors.js';
import { type Field, type FieldTable, integerOf, textField, textOf } from '../fields.js';
import type { Queue } from './queue.js';

export type QueueType = 'classic' | 'quorum';

/** Ten years, in milliseconds. */
export const LONGEST_TTL = 315_360_000_000;

/** Returns what is wrong with a value, in RabbitMQ's words. */
type Check = (field: Field, all: FieldTable) => string | undefined;

function integer(range: (value: number) => string | false = () => false): Check {
  return (field) => {
    const value = integerOf(field);
    if (value === undefined) return `"expected integer, got ${field.type}"`;
    return range(value) || undefined;
  };
}

function natural(range: (value: number) => string | false = () => false): Check {
  return integer((value) => (value < 0 ? `{value_negative,${value}}` : range(value)));
}

function typed(type: Field['type'], then?: Check): Check {
  return (field, all) => (field.type === type ? then?.(field, all) : `{unacceptable_type,${field.type}}`);
}

function oneOf(values: readonly string[], problem: (value: unknown) => string): Check {
  return typed('longstr', ({ value }) => (values.includes(value as string) ? undefined : problem(value)));
}

const nonZero = (value: number): string | false => value === 0 && '{value_zero,0}';
const inTtlRange = (value: number): string | false => value > LONGEST_TTL && `{value_too_large,${value}}`;
const needsDeadLetterExchange: Check = (_, all) =>
  all.has('x-dead-letter-exchange') ? undefined : 'routing_key_but_no_dlx_defined';

/** Each argument that a queue type knows, the one type that takes it if the other does not, and its check. */
const ARGUMENTS: readonly (readonly [name: string, only: QueueType | 'stream' | undefined, check?: Check])[] = [
  ['x-expires', undefined, natural((value) => nonZero(value) || inTtlRange(value))],
  ['x-message-ttl', undefined, natural(inTtlRange)],
  ['x-dead-letter-exchange', undefined, typed('longstr')],
  ['x-dead-letter-routing-key', undefined, typed('longstr', needsDeadLetterExchange)],
  ['x-dead-letter-strategy', 'quorum', oneOf(['at-most-once', 'at-least-once'], () => 'invalid_dlx_strategy')],
  ['x-max-length', undefined, natural()],
  ['x-max-length-bytes', undefined, natural()],
  ['x-max-in-memory-length', 'quorum', natural()],
  ['x-max-in-memory-bytes', 'quorum', natural()],
  ['x-max-priority', 'classic', natural((value) => value > 255 && `{max_value_exceeded,${value}}`)],
  ['x-overflow', undefined, oneOf(['drop-head', 'reject-publish', 'reject-publish-dlx'], () => 'invalid_overflow')],
  ['x-queue-mode', 'classic', oneOf(['default', 'lazy'], (mode) => `"unsupported queue mode '${mode}'"`)],
  [
    'x-queue-version',
    'classic',
    natural((value) => value !== 1 && value !== 2 && `"unsupported queue version '${value}'"`),
  ],
  ['x-single-active-consumer', undefined, typed('bool')],
  ['x-queue-type', undefined],
  ['x-quorum-initial-group-size', 'quorum', natural(nonZero)],
  ['x-delivery-limit', 'quorum'],
  ['x-queue-master-locator', 'classic'],
  [
    'x-queue-leader-locator',
    undefined,
    oneOf(['client-local', 'balanced', 'random', 'least-leaders', 'min-masters'], () => 'invalid_queue_locator_arg'),
  ],
  ['x-max-age', 'stream'],
  ['x-stream-max-segment-size-bytes', 'stream'],
  ['x-stream-filter-size-bytes', 'stream'],
  ['x-initial-cluster-size', 'stream'],
];

/** RabbitMQ compares a quorum queue's arguments in another order, and names the first that differs. */
const COMPARED_FIRST_BY_QUORUM = [
  'x-dead-letter-exchange',
  'x-dead-letter-routing-key',
  'x-dead-letter-strategy',
  'x-expires',
  'x-max-length',
  'x-max-length-bytes',
  'x-overflow',
  'x-single-active-consumer',
  'x-queue-type',
  'x-delivery-limit',
];

const checkType = oneOf(['classic', 'quorum', 'stream'], (type) => `"unsupported queue type '${type}'"`);

function assertValid(resource: string, name: string, check: Check | undefined, args: FieldTable): void {
  const field = args.get(name);
  const problem = field && check?.(field, args);
  if (problem) throw preconditionFailed(`invalid arg '${name}' for ${resource}: ${problem}`);
}

function notForType(resource: string, name: string, type: QueueType): Error {
  return preconditionFailed(`invalid arg '${name}' for ${resource} of queue type rabbit_${type}_queue`);
}

export function queueTypeOf(args: FieldTable): QueueType {
  return textOf(args.get('x-queue-type')) === 'quorum' ? 'quorum' : 'classic';
}

/** The definition as it is kept: with its type spelt out, and not durable if it is exclusive. */
export function withQueueType(asked: QueueDefinition, exclusive: boolean, byDefault = 'classic'): QueueDefinition {
  const { name, autoDelete, arguments: args } = asked;
  const durable = asked.durable && !exclusive;
  if (args.has('x-queue-type')) return { name, durable, autoDelete, arguments: args };
  const type = durable && !autoDelete && byDefault !== 'undefined' ? byDefault : 'classic';
  return { name, durable, autoDelete, arguments: new Map(args).set('x-queue-type', textField(type)) };
}

export function checkQueueDefinition(resource: string, definition: QueueDefinition, exclusive: boolean): void {
  const args = definition.arguments;
  assertValid(resource, 'x-queue-type', checkType, args);
  if (textOf(args.get('x-queue-type')) === 'stream') {
    throw new ReplyError('NOT_IMPLEMENTED', `cannot declare ${resource}: this broker has no queue type 'stream'`);
  }
  const type = queueTypeOf(args);
  for (const [name, only = type, check] of ARGUMENTS) if (only === type) assertValid(resource, name, check, args);
  for (const name of [...args.keys()]) {
    if (ARGUMENTS.some(([known, only = type]) => known === name && only !== type))
      throw notForType(resource, name, type);
  }
  if (type === 'classic') return;
  const property =
    (definition.autoDelete && 'auto-delete') ||
    (exclusive && 'exclusive-owner') ||
    (!definition.durable && 'non-durable');
  if (property) throw preconditionFailed(`invalid property '${property}' for ${resource}`);
}

export function assertQueueEquivalent(queue: Queue, received: QueueDefinition): void {
  const { definition: current, type } = queue;
  const resource = queue.toString();
  assertSame(resource, 'durable', current.durable, received.durable);
  assertSame(resource, 'auto_delete', current.autoDelete, received.autoDelete);
  const names = ARGUMENTS.filter(([, only = type]) => only === type).map(([name]) => name);
  if (type === 'quorum') names.unshift(...COMPARED_FIRST_BY_QUORUM);
  assertSameArguments(resource, names, current.arguments, received.arguments);
}

export function checkConsumerArguments(queue: Queue, args: FieldTable): void {
  assertValid(queue.toString(), 'x-priority', integer(), args);
  for (const name of ['x-stream-offset', 'x-stream-filter', 'x-stream-match-unfiltered']) {
    if (args.has(name)) throw notForType(queue.toString(), name, queue.type);
  }
}
