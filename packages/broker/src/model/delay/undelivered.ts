import { DEFAULT_DELAY_PREFIX, PARKED_SUFFIX, UNDELIVERED_QUEUE_ARGUMENTS } from '#conventions';
import { Timer } from '../deadlines.js';
import { toTable } from '../fields.js';
import type { Message } from '../message.js';
import type { Queue } from '../queue/queue.js';
import type { Vhost } from '../vhost.js';
import { Notices } from './notices.js';
import { undeliveredCopy } from './undelivered-copy.js';

const PARKING_QUEUE = DEFAULT_DELAY_PREFIX + PARKED_SUFFIX;
const PARKING_ARGUMENTS = toTable(UNDELIVERED_QUEUE_ARGUMENTS);
const LOG_EVERY = 60_000;

/** Parks the delayed messages of one vhost that have nowhere to go, and tells of them. */
export class Undelivered {
  readonly notices = new Notices();
  /** For each exchange that has had a line in the log lately, how many it has parked since. */
  private readonly unlogged = new Map<string, number>();
  private logTimer: Timer | undefined = undefined;

  constructor(private readonly vhost: Vhost) {}

  parkingQueue(): Queue {
    return (
      this.vhost.queues.get(PARKING_QUEUE) ??
      this.vhost.declareQueue({ name: PARKING_QUEUE, durable: true, autoDelete: false, arguments: PARKING_ARGUMENTS })
    );
  }

  /** Returns false if the parking queue refuses it. */
  keep(exchange: string, message: Message, reason: string): boolean {
    const { vhost } = this;
    const queue = this.parkingQueue();
    const copy = undeliveredCopy(message, exchange, reason, queue.name, vhost.model.turn.now());
    if (vhost.deliver(vhost.exchange(''), copy, [queue], 'delay') === 'rejected') return false;
    this.notices.send(exchange, copy);
    this.log(exchange, reason);
    return true;
  }

  private log(exchange: string, reason: string): void {
    const { logger, deadlines, clock } = this.vhost.model;
    const count = this.unlogged.get(exchange);
    this.unlogged.set(exchange, count === undefined ? 0 : count + 1);
    if (count === undefined) logger.warn(`A delayed message is parked in ${this.parkingQueue()}. ${reason}`);
    this.logTimer ??= new Timer(deadlines, () => this.logCounts());
    this.logTimer.fireBy(clock.now() + LOG_EVERY);
  }

  private logCounts(): void {
    const { name, model } = this.vhost;
    for (const [exchange, count] of this.unlogged) {
      if (count === 0) continue;
      model.logger.warn(
        `More delayed messages of exchange '${exchange}' in vhost '${name}' are parked in '${PARKING_QUEUE}': ${count}.`,
      );
    }
    this.unlogged.clear();
  }
}
