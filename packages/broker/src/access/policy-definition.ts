import type { PlainTable } from '../model/fields.js';
import { InvalidSettingError } from './errors.js';

type QueueType = 'classic' | 'quorum';

interface Key {
  type: 'integer' | 'string';
  accepts: (value: unknown) => boolean;
  /** What RabbitMQ's refusal calls the value. */
  noun: string;
  /** A policy with this key passes over queues of the other type. */
  only: QueueType | undefined;
}

function integer(least: number, noun: string, only?: QueueType): Key {
  return { type: 'integer', accepts: (value) => Number.isInteger(value) && (value as number) >= least, noun, only };
}

function text(noun: string, choices?: string[], only?: QueueType): Key {
  const accepts = (value: unknown): boolean => typeof value === 'string' && (choices?.includes(value) ?? true);
  return { type: 'string', accepts, noun, only };
}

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
  ['target-group-size', integer(1, 'target group size', 'quorum')],
  ['max-in-memory-length', integer(0, 'maximum in-memory length', 'quorum')],
  ['max-in-memory-bytes', integer(0, 'maximum in-memory size', 'quorum')],
]);

export function isIntegerKey(key: string): boolean {
  return KEYS.get(key)?.type === 'integer';
}

export function suitsQueueType(definition: Readonly<PlainTable>, type: QueueType): boolean {
  return Object.keys(definition).every((key) => (KEYS.get(key)?.only ?? type) === type);
}

export function checkDefinition(definition: Readonly<PlainTable>): void {
  const entries = Object.entries(definition);
  if (entries.length === 0) throw new InvalidSettingError('no policy provided');
  for (const [name, value] of entries) {
    const key = KEYS.get(name);
    if (key === undefined) {
      throw new InvalidSettingError(
        `'${name}' is not among the recognised policy settings: ${[...KEYS.keys()].join(', ')}`,
      );
    }
    if (!key.accepts(value)) throw new InvalidSettingError(`${JSON.stringify(value)} is not a valid ${key.noun}`);
  }
}
