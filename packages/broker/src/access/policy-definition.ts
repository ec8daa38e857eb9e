import { JsonNumber, stringifyExactJson } from '#conventions';
import type { JsonTable } from '../model/fields.js';
import { InvalidSettingError } from './errors.js';

type QueueType = 'classic' | 'quorum' | 'stream';

interface Key {
  type: 'integer' | 'string' | 'any';
  accepts: (value: unknown) => boolean;
  /** What RabbitMQ's refusal calls the value. */
  noun: string;
  /** A policy with this key passes over queues of the other types. */
  only: QueueType | undefined;
}

/** As in RabbitMQ, it may exceed 64 bits. A data directory may hold the largest long rounded up, which does. */
function isInteger(value: unknown): boolean {
  if (!(value instanceof JsonNumber)) return Number.isInteger(value);
  return value.long !== undefined || Math.abs(Number(value)) > Number.MAX_SAFE_INTEGER;
}

function integer(least: number, noun: string, only?: QueueType): Key {
  const accepts = (value: unknown): boolean => isInteger(value) && Number(value) >= least;
  return { type: 'integer', accepts, noun, only };
}

function text(noun: string, choices?: string[], only?: QueueType): Key {
  const accepts = (value: unknown): boolean => typeof value === 'string' && (choices?.includes(value) ?? true);
  return { type: 'string', accepts, noun, only };
}

function anything(only?: QueueType): Key {
  return { type: 'any', accepts: () => true, noun: 'value', only };
}

const MIRRORING_KEYS = [
  'ha-mode',
  'ha-params',
  'ha-sync-mode',
  'ha-sync-batch-size',
  'ha-promote-on-shutdown',
  'ha-promote-on-failure',
];
const FEDERATION_KEYS = ['federation-upstream', 'federation-upstream-set', 'federation-upstream-pattern'];

const KEYS = new Map<string, Key>([
  ['message-ttl', integer(0, 'message TTL')],
  ['expires', integer(1, 'queue expiry')],
  ['max-length', integer(0, 'maximum length')],
  ['max-length-bytes', integer(0, 'maximum length in bytes')],
  ['overflow', text('overflow value', ['drop-head', 'reject-publish', 'reject-publish-dlx'])],
  ['dead-letter-exchange', text('dead letter exchange name')],
  ['dead-letter-routing-key', text('dead letter routing key')],
  ['dead-letter-strategy', text('dead letter strategy', ['at-most-once', 'at-least-once'], 'quorum')],
  ['delivery-limit', integer(Number.NEGATIVE_INFINITY, 'delivery limit', 'quorum')],
  ['consumer-timeout', integer(0, 'consumer timeout')],
  ['alternate-exchange', text('alternate exchange name')],
  // These choose a node or a storage engine. No client can see their effect on a single RabbitMQ 4 node either.
  ['queue-mode', text('queue-mode value', ['default', 'lazy'], 'classic')],
  ['queue-version', integer(1, 'queue-version value')],
  ['queue-leader-locator', text('queue leader locator value', ['client-local', 'balanced', 'random', 'least-leaders'])],
  ['queue-master-locator', text('queue master locator value', undefined, 'classic')],
  ['target-group-size', integer(1, 'target group size', 'quorum')],
  ['max-in-memory-length', integer(0, 'maximum in-memory length', 'quorum')],
  ['max-in-memory-bytes', integer(0, 'maximum in-memory size', 'quorum')],
  // These are for streams, of which this broker has none.
  ['max-age', text('max age', undefined, 'stream')],
  ['stream-max-segment-size-bytes', integer(0, 'segment size', 'stream')],
  ['initial-cluster-size', integer(1, 'cluster size', 'stream')],
  ['stream-filter-size-bytes', integer(16, 'filter size')],
  // Only an import brings these. They stay, so that the policy outranks and passes over what it did where it came from.
  ...MIRRORING_KEYS.map((key) => [key, anything('classic')] as const),
  ...FEDERATION_KEYS.map((key) => [key, anything()] as const),
]);

/** The feature that a key is for, if this broker lacks it. */
export function missingFeatureOf(key: string): string | undefined {
  if (MIRRORING_KEYS.includes(key)) return 'mirroring';
  return FEDERATION_KEYS.includes(key) ? 'federation' : undefined;
}

export function refuseKeys(keys: string[]): void {
  if (keys.length === 0) return;
  const names = keys.map((key) => `'${key}'`).join(', ');
  throw new InvalidSettingError(
    `${names} ${keys.length === 1 ? 'is' : 'are'} not among the recognised policy settings`,
  );
}

export function isIntegerKey(key: string): boolean {
  return KEYS.get(key)?.type === 'integer';
}

export function suitsQueueType(definition: Readonly<JsonTable>, type: QueueType): boolean {
  return Object.keys(definition).every((key) => (KEYS.get(key)?.only ?? type) === type);
}

export function checkDefinition(definition: Readonly<JsonTable>): void {
  const entries = Object.entries(definition);
  if (entries.length === 0) throw new InvalidSettingError('no policy provided');
  refuseKeys(Object.keys(definition).filter((key) => !KEYS.has(key)));
  for (const [name, value] of entries) {
    const { accepts, noun } = KEYS.get(name) as Key;
    if (!accepts(value)) throw new InvalidSettingError(`${stringifyExactJson(value)} is not a valid ${noun}`);
  }
}
