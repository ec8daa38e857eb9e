import { ignore } from '../support/async.js';
import type { Clock } from '../support/time.js';

/** Each try through an exchange repeats the message in the queues that do have room, so those tries grow rarer. */
const LONGEST_PAUSE = { queue: 4000, exchange: 60_000 };
const SHORTEST_PAUSE = 250;
/** Refused messages come back this far apart, so that however many there are, they do not crowd out the others. */
const SPACING = 2;
const MOST_ROUTES = 10_000;

export interface Route {
  readonly exchange: string;
  readonly routingKey: string;
}

interface Trouble {
  /** When it last took a message that had been refused, or first refused one. */
  movedAt: number;
  closedUntil: number;
  lastTurn: number;
  trying: Promise<unknown>;
}

/** Paces the messages that a full queue has refused. They wait in the broker, and are tried one at a time. */
export class FullRoutes {
  private readonly troubles = new Map<string, Trouble>();

  constructor(private readonly clock: Clock) {}

  /** For a message that was refused before. Resolves to false if `send` did, or if it is too soon to call it. */
  tryAgain(route: Route, send: () => Promise<boolean>): Promise<boolean> {
    const trouble = this.troubleOf(route);
    const attempt = trouble.trying.then(async () => {
      if (this.clock.now() < trouble.closedUntil) return false;
      const isTaken = await send();
      if (isTaken) trouble.movedAt = this.clock.now();
      else this.refused(route);
      return isTaken;
    });
    trouble.trying = attempt.catch(ignore);
    return attempt;
  }

  refused(route: Route): void {
    const trouble = this.troubleOf(route);
    const now = this.clock.now();
    const longest = LONGEST_PAUSE[route.exchange === '' ? 'queue' : 'exchange'];
    // A refusal long after the last is a new trouble.
    if (now - Math.max(trouble.closedUntil, trouble.lastTurn) > longest) trouble.movedAt = now;
    trouble.closedUntil = now + Math.ceil(Math.min(Math.max((now - trouble.movedAt) / 4, SHORTEST_PAUSE), longest));
  }

  /** The time at which one more message should come back. */
  nextTurn(route: Route): number {
    const trouble = this.troubleOf(route);
    trouble.lastTurn = Math.max(trouble.lastTurn + SPACING, trouble.closedUntil, this.clock.now());
    return trouble.lastTurn;
  }

  private troubleOf({ exchange, routingKey }: Route): Trouble {
    const key = JSON.stringify([exchange, routingKey]);
    const trouble = this.troubles.get(key) ?? {
      movedAt: this.clock.now(),
      closedUntil: 0,
      lastTurn: 0,
      trying: Promise.resolve(),
    };
    if (this.troubles.size >= MOST_ROUTES && !this.troubles.has(key)) this.troubles.clear();
    this.troubles.set(key, trouble);
    return trouble;
  }
}
