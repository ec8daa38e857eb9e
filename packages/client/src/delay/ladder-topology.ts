import { Binding } from '../topology/binding.js';
import type { Declarable, DestinationKey } from '../topology/declarable.js';
import { type Exchange, FanoutExchange, HeadersExchange } from '../topology/exchange.js';
import { Queue } from '../topology/queue.js';

// These names and arguments are a stored format: messages wait in users' brokers under them. See docs/delay.md.

/** Level n holds a message for 2ⁿ ms. RabbitMQ takes a TTL of ten years at most. */
export const LEVELS = 38;
export const MAX_DELAY = 2 ** LEVELS - 1;

/** Headers exchanges skip names that start with `x-`. */
export const LADDER_HEADER = 'springhare-delay';
export const TARGET_HEADER = `${LADDER_HEADER}-target`;
export const levelHeader = (level: number): string => `${LADDER_HEADER}-${level}`;

/** The levels at which a message waits, highest first: the set bits of its delay. */
export function levelsOf(delay: number): number[] {
  const levels: number[] = [];
  for (let level = 0, rest = delay; rest > 0; level++, rest = Math.floor(rest / 2)) {
    if (rest % 2 === 1) levels.unshift(level);
  }
  return levels;
}

/** Whether a message that reaches this queue, one of those under the prefix of delays, waits there for its time. */
export function isLadderLevel(queue: string): boolean {
  return /\.\d+$/.test(queue);
}

/** The exchanges and queues of one ladder. */
export class LadderTopology {
  /** Hands each due message to its target. */
  readonly exit: Exchange;

  constructor(readonly name: string) {
    this.exit = new HeadersExchange(`${name}.exit`, { alternateExchange: `${name}.undeliverable` });
  }

  levelName(level: number): string {
    return level < 0 ? `${this.name}.due` : `${this.name}.${String(level).padStart(2, '0')}`;
  }

  /** The levels from `lowest` to `highest`, where -1 is the base. */
  parts(lowest: number, highest: number): Declarable[] {
    const parts: Declarable[] = [];
    for (let level = lowest; level <= highest; level++) parts.push(...(level < 0 ? this.base() : this.level(level)));
    return parts;
  }

  base(): Declarable[] {
    const due = this.levelName(-1);
    const undeliverable = `${this.name}.undeliverable`;
    // A level keeps a message until some queue has confirmed it. With this one, a message that matches none of the
    // target's bindings cannot stay behind and hold up the rest.
    const sink = new Queue(`${this.name}.sink`, { quorum: true, maxLength: 0 });
    return [
      new FanoutExchange(undeliverable),
      new Queue(undeliverable, { quorum: true }),
      new Binding({ exchange: undeliverable, destination: undeliverable }),
      this.exit,
      new FanoutExchange(due),
      sink,
      new Binding({ exchange: due, destination: sink.name }),
      new Binding({ exchange: due, destination: this.exit.name, destinationType: 'exchange' }),
    ];
  }

  level(level: number): Declarable[] {
    const name = this.levelName(level);
    const below = this.levelName(level - 1);
    return [
      new HeadersExchange(name, { alternateExchange: below }),
      new Queue(name, {
        quorum: true,
        ttl: 2 ** level,
        deadLetterExchange: below,
        deadLetterStrategy: 'at-least-once',
        overflow: 'reject-publish',
      }),
      new Binding({ exchange: name, destination: name, arguments: { 'x-match': 'all', [levelHeader(level)]: true } }),
    ];
  }

  bindingTo(target: DestinationKey): Binding {
    const destinationType = target.startsWith('queue:') ? 'queue' : 'exchange';
    return new Binding({
      exchange: this.exit.name,
      destination: target.slice(destinationType.length + 1),
      destinationType,
      arguments: { 'x-match': 'all', [TARGET_HEADER]: target },
    });
  }
}

/** The ladder for delays up to `longestDelay`, for brokers where applications may not declare. */
export function delayLadder(prefix: string, longestDelay: number = MAX_DELAY): Declarable[] {
  return new LadderTopology(prefix).parts(-1, levelsOf(longestDelay)[0] ?? 0);
}
