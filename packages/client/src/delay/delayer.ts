import { inspect } from 'node:util';
import { isDate } from '#conventions';
import type { Link } from '../connection/link.js';
import type { Publication } from '../connection/wire.js';
import type { TopologyRegistry } from '../declaration/registry.js';
import { AmqpError, hasCode, messageOf } from '../errors.js';
import type { Logger } from '../logger.js';
import { DELAY_HEADER, Message } from '../message.js';
import type { Preparation } from '../sending/send.js';
import type { DelayPlanner } from '../sending/sender.js';
import { andThen, type Eventually } from '../support/async.js';
import type { DelayClock } from './delay-clock.js';
import { targetOf } from './delay-topology.js';
import type { FixedDelays } from './fixed-delays.js';
import type { Ladder } from './ladder.js';
import type { Lanes } from './lanes.js';
import { mayStillBeStarting } from './own-declarations.js';
import type { Routes } from './routes.js';
import { MAX_DELAY } from './steps.js';
import type { Targets } from './targets.js';

/** The plugin routes a message with a longer delay at once. */
const MAX_PLUGIN_DELAY = 2 ** 32 - 1;

export function readDelay(value: unknown): number {
  const plain = typeof value === 'object' && value !== null && 'value' in value ? value.value : value;
  const delay =
    plain === null || String(plain).trim() === '' || typeof plain === 'boolean' ? Number.NaN : Number(plain);
  if (delay <= MAX_DELAY && !isDate(value)) return Math.ceil(delay);
  throw new AmqpError(
    'INVALID_DELAY',
    `A delay must be a number of milliseconds up to ${MAX_DELAY} (over eight years), not ${inspect(value)}.`,
  );
}

/** The plugin returns every mandatory message, and delivers it all the same. */
function forDelayedExchange({ exchange, routingKey, message }: Publication, delay: number): Publication {
  const properties = message.properties.clone().setHeader(DELAY_HEADER, BigInt(delay));
  return { exchange, routingKey, message: new Message(message.body, properties), mandatory: false };
}

export interface DelayerParts {
  readonly link: Link;
  readonly registry: TopologyRegistry;
  readonly clock: DelayClock;
  readonly logger: Logger;
  readonly ladder: Ladder;
  readonly fixed: FixedDelays;
  readonly lanes: Lanes;
  readonly targets: Targets;
  readonly routes: Routes;
  onDamage(): void;
}

/** Chooses how a message is delayed: by the bundled broker's delayed exchange, by our own queues, or by the plugin. */
export class Delayer implements DelayPlanner {
  /** The connection on which our own way was refused. Permissions may have changed by the next. */
  private refusedOn: object | undefined;
  private hasWarned = false;

  constructor(private readonly parts: DelayerParts) {}

  get isStarting(): boolean {
    const { current } = this.parts.link;
    return current !== undefined && mayStillBeStarting(current);
  }

  plan(destination: Publication, header: unknown): Preparation | undefined {
    const delay = readDelay(header);
    if (delay <= 0) return undefined;
    const { exchange } = destination;
    const ownWay = this.planOwnWay(destination, delay, delay, !this.leavesToExchange(exchange, delay));
    return (publication: Publication): Eventually<Publication> => {
      if (this.leavesToExchange(exchange, delay)) return forDelayedExchange(publication, delay);
      const prepared = ownWay(publication);
      if (!(prepared instanceof Promise)) return prepared;
      return prepared.catch((error: unknown) => {
        if (!hasCode(error, 'ACCESS_REFUSED') || !this.exchangeCanDelay(exchange, delay)) throw error;
        this.fallBackToPlugin(error);
        return forDelayedExchange(publication, delay);
      });
    };
  }

  planRetry(destination: Publication, wait: number): Preparation {
    return this.planOwnWay(destination, wait, undefined, true);
  }

  /** One of the queues or exchanges under the prefix is missing, so the next message has them declared again. */
  noteDamage(): void {
    const { ladder, fixed, lanes, targets } = this.parts;
    for (const part of [ladder, fixed, lanes, targets]) part.distrust();
    this.parts.onDamage();
  }

  /** Call this when the application has deleted a queue or an exchange, which may be a target. */
  noteDeletion(): void {
    this.parts.targets.distrust();
  }

  private planOwnWay(
    destination: Publication,
    wait: number,
    delay: number | undefined,
    isLikely: boolean,
  ): Preparation {
    const { clock, fixed, targets, routes } = this.parts;
    const target = targetOf(destination);
    const due = clock.dueAfter(wait);
    const madeAt = performance.now();
    if (isLikely) {
      targets.beginCheck(target, madeAt);
      fixed.noteUse(wait);
    }
    return (publication: Publication): Eventually<Publication> =>
      andThen(targets.laneOf(target, madeAt), (lane) => routes.shortest(publication, { lane, due, delay }, wait));
  }

  private exchangeCanDelay(exchange: string, delay: number): boolean {
    return delay <= MAX_PLUGIN_DELAY && this.parts.registry.delaysItself(exchange);
  }

  private leavesToExchange(exchange: string, delay: number): boolean {
    const { current } = this.parts.link;
    return (
      this.exchangeCanDelay(exchange, delay) && !!current && (current.keepsUndelivered || current === this.refusedOn)
    );
  }

  private fallBackToPlugin(refusal: unknown): void {
    this.refusedOn = this.parts.link.current;
    if (this.hasWarned) return;
    this.hasWarned = true;
    this.parts.logger.warn(
      { err: refusal },
      'Delays go through the delay plugin, which drops a message that no queue takes when it is due, and keeps each ' +
        `on one node. ${messageOf(refusal)}`,
    );
  }
}
