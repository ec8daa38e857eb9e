import type { EffectivePolicy } from '../access-rules.js';
import { type FieldTable, integerOf, textOf } from '../fields.js';
import type { QueueType } from './arguments.js';

const DEFAULT_DELIVERY_LIMIT = 20;

/** What a queue's arguments and its policy come to together. A limit that neither sets is `Infinity`. */
export interface QueueSettings {
  readonly messageTtl: number;
  readonly expires: number;
  readonly maxLength: number;
  readonly maxBytes: number;
  /** Whether it has a limit on its length or its bytes. */
  readonly bounded: boolean;
  readonly overflow: string;
  readonly deadLetterExchange: string | undefined;
  readonly deadLetterRoutingKey: string | undefined;
  /** Whether a dead letter stays until some queue takes it. */
  readonly atLeastOnce: boolean;
  readonly deliveryLimit: number;
  readonly consumerTimeout: number;
}

export function resolveSettings(
  type: QueueType,
  args: FieldTable,
  policy: EffectivePolicy | undefined,
  consumerTimeout: number,
): QueueSettings {
  const numbers = (key: string): number[] =>
    [integerOf(args.get(`x-${key}`)), policy?.definition[key]].filter((value) => value !== undefined).map(Number);
  // A negative delivery limit is none.
  const lowest = (key: string, otherwise = Infinity): number =>
    numbers(key).length === 0 ? otherwise : Math.min(...numbers(key).filter((value) => value >= 0));
  const text = (key: string): string | undefined => textOf(args.get(`x-${key}`)) ?? policy?.definition[key]?.toString();

  const quorum = type === 'quorum';
  const [maxLength, maxBytes] = [lowest('max-length'), lowest('max-length-bytes')];
  const asked = (quorum ? policy?.definition.overflow?.toString() : undefined) ?? text('overflow') ?? 'drop-head';
  const overflow = quorum && asked === 'reject-publish-dlx' ? 'drop-head' : asked;
  return {
    messageTtl: lowest('message-ttl'),
    expires: lowest('expires'),
    maxLength,
    maxBytes,
    bounded: Math.min(maxLength, maxBytes) < Infinity,
    overflow,
    deadLetterExchange: text('dead-letter-exchange'),
    deadLetterRoutingKey: text('dead-letter-routing-key'),
    atLeastOnce: quorum && overflow === 'reject-publish' && text('dead-letter-strategy') === 'at-least-once',
    deliveryLimit: quorum ? lowest('delivery-limit', DEFAULT_DELIVERY_LIMIT) : Infinity,
    consumerTimeout: lowest('consumer-timeout', consumerTimeout),
  };
}
