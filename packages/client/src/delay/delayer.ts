import { inspect } from 'node:util';
import type { Link } from '../connection/link.js';
import type { Publication } from '../connection/wire.js';
import type { TopologyRegistry } from '../declaration/registry.js';
import { AmqpError } from '../errors.js';
import { DELAY_HEADER, Message } from '../message.js';
import type { Preparation } from '../sending/send.js';
import type { DelayPlanner } from '../sending/sender.js';
import type { Clock } from '../support/time.js';
import type { DestinationKey } from '../topology/declarable.js';
import { type Envelope, seal } from './envelope.js';
import { Ladder } from './ladder.js';
import { levelsOf, MAX_DELAY } from './ladder-topology.js';

/** The plugin routes a message with a longer delay at once. */
const MAX_PLUGIN_DELAY = 2 ** 32 - 1;

/** A quorum queue lets priorities above this overtake, and would then look at the wrong message's expiry. */
const HIGHEST_NORMAL_PRIORITY = 4;

function readDelay(value: unknown): number {
  const plain = typeof value === 'object' && value !== null && 'value' in value ? value.value : value;
  const delay =
    plain === null || String(plain).trim() === '' || typeof plain === 'boolean' ? Number.NaN : Number(plain);
  if (delay <= MAX_DELAY && !(value instanceof Date)) return Math.ceil(delay);
  throw new AmqpError(
    'INVALID_DELAY',
    `A delay must be a number of milliseconds up to ${MAX_DELAY} (over eight years), not ${inspect(value)}.`,
  );
}

/** Chooses how a message is delayed: by its exchange where that can, and otherwise by a ladder of TTL queues. */
export class Delayer implements DelayPlanner {
  /** By the end of their names. */
  private readonly ladders = new Map<string, Ladder>();

  constructor(
    private readonly prefix: string,
    private readonly link: Link,
    private readonly registry: TopologyRegistry,
    private readonly clock: Clock,
  ) {}

  plan(header: unknown): Preparation | undefined {
    const delay = readDelay(header);
    if (delay <= 0) return undefined;
    const sentAt = this.clock.now();
    return (publication: Publication): Publication | Promise<Publication> => {
      const { exchange, routingKey, message } = publication;
      if (delay <= MAX_PLUGIN_DELAY && this.registry.delaysItself(exchange)) {
        const properties = message.properties.clone().setHeader(DELAY_HEADER, BigInt(delay));
        // The plugin returns every mandatory message, and delivers it all the same.
        return { exchange, routingKey, message: new Message(message.body, properties), mandatory: false };
      }
      const target: DestinationKey = exchange === '' ? `queue:${routingKey}` : `exchange:${exchange}`;
      return this.climb(publication, target, delay, sentAt, { delay });
    };
  }

  planReturn(delay: number, attempts: number): Preparation {
    const sentAt = this.clock.now();
    return (publication: Publication): Publication | Promise<Publication> => {
      const { consumerQueue: queue, receivedDelay } = publication.message.properties;
      return this.climb(publication, `queue:${queue}`, Math.max(delay, 1), sentAt, {
        delay: receivedDelay,
        attempts,
        queue,
      });
    };
  }

  /** Call this when a queue or an exchange has been deleted, and its bindings with it. */
  distrustBindings(): void {
    for (const ladder of this.ladders.values()) ladder.distrustBindings();
  }

  /** What a full queue refuses stays in its level, and RabbitMQ stops a level that holds 32 of those. */
  private ladderFor(target: DestinationKey, priority: number = 0): Ladder {
    const bounded = this.registry.isBounded(target) ? '.bounded' : '';
    const suffix = priority > HIGHEST_NORMAL_PRIORITY ? `${bounded}.priority` : bounded;
    const ladder = this.ladders.get(suffix) ?? new Ladder(this.prefix + suffix, this.link, this.registry);
    this.ladders.set(suffix, ladder);
    return ladder;
  }

  private climb(
    { exchange, routingKey, message }: Publication,
    target: DestinationKey,
    delay: number,
    sentAt: number,
    details: Partial<Envelope>,
  ): Publication | Promise<Publication> {
    const ladder = this.ladderFor(target, message.properties.priority);
    const enter = (): Publication => {
      // Time spent on declaring or reconnecting counts. Brokers round to milliseconds, so one is left in hand.
      const waited = Math.max(0, Math.floor(this.clock.now() - sentAt) - 1);
      const levels = levelsOf(Math.max(1, delay - waited));
      return {
        exchange: ladder.topology.levelName(levels[0] as number),
        routingKey,
        message: seal(message, levels, target, { ladder: ladder.topology.name, exchange, ...details }),
        mandatory: true,
      };
    };
    return ladder.ensure(levelsOf(delay)[0] as number, target)?.then(enter) ?? enter();
  }
}
