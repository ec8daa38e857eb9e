import { Deque } from '../collections/deque.js';
import type { DiskThrottle } from '../disk-throttle.js';
import type { Entry } from '../entry.js';
import type { Task, Turn } from '../turn.js';
import { type DeathReason, recordDeath, wouldCycle } from './death.js';
import type { Queue } from './queue.js';

export interface DeadLetter {
  readonly queue: Queue;
  readonly entry: Entry;
  readonly reason: DeathReason;
}

/** Publishes dead letters, in the order of their deaths, once the queues that they died in are done with them. */
export class DeadLetters implements Task {
  deferred = false;
  private readonly waiting = new Deque<DeadLetter>();
  private readonly resume = (): void => this.turn.defer(this);

  constructor(
    private readonly turn: Turn,
    private readonly diskThrottle: DiskThrottle,
  ) {}

  add(letter: DeadLetter): void {
    this.waiting.push(letter);
    this.turn.defer(this);
  }

  run(): void {
    for (let letter = this.waiting.peek(); letter; letter = this.waiting.peek()) {
      if (!this.diskThrottle.admits(letter.entry, this.resume)) return;
      this.waiting.shift();
      move(letter);
    }
  }

  /** Publishes those of one queue now, even if the others must wait for the disk. */
  finish(queue: Queue): void {
    this.run();
    const own = [...this.waiting].filter((letter) => letter.queue === queue);
    if (own.length === 0) return;
    this.waiting.retain((letter) => letter.queue !== queue);
    for (const letter of own) move(letter);
    this.finish(queue);
  }
}

function move(letter: DeadLetter): void {
  let taken = false;
  try {
    taken = publish(letter);
  } catch (error) {
    letter.queue.vhost.model.report(error);
  }
  letter.queue.deadLettered(letter, taken);
}

/** Returns whether the message has found a home, or needs none. */
function publish({ queue, entry, reason }: DeadLetter): boolean {
  const { vhost, settings } = queue;
  if (settings.deadLetterExchange === undefined) return true;
  const exchange = vhost.exchanges.get(settings.deadLetterExchange);
  if (!exchange) return false;
  const dead = recordDeath(queue.storage.get(entry), {
    queue: queue.name,
    reason,
    time: vhost.model.turn.now(),
    exchange: exchange.name,
    routingKey: settings.deadLetterRoutingKey,
  });
  const routed = vhost.routing.route(exchange, dead, 'dead-letter');
  const destinations = routed.filter(({ kind, name }) => kind !== 'queue' || !wouldCycle(dead, name));
  if (destinations.length < routed.length) queue.warnOfCycle();
  const result = vhost.deliver(exchange, dead, destinations, 'dead-letter');
  return result === 'routed' || result === 'delayed';
}
