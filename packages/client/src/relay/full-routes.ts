import { ignore } from '../support/async.js';
import type { Clock } from '../support/time.js';

const SHORTEST_PAUSE = 250;
/**
 * Each try through an exchange repeats the message in the queues that do have room, so one key's tries grow rare. The
 * exchange's own pause bounds them where each message has another key.
 */
const LONGEST_PAUSE = { target: 4000, key: 60_000 };
/** Refused messages come back this far apart, so that however many there are, they do not crowd out the others. */
const SPACING = 2;
const MOST_GATES = 10_000;

export interface Route {
  readonly exchange: string;
  readonly routingKey: string;
}

/** Closes after each refusal, for a quarter of the time that refusals have lasted. */
class Gate {
  closedUntil = 0;
  /** The time at which the latest message was told to come back. */
  lastTurn = 0;
  /** Whether its latest try succeeded. */
  isFlowing = false;
  trying: Promise<unknown> = Promise.resolve();
  private stuckSince = 0;

  constructor(private readonly longestPause: number) {}

  took(now: number): void {
    this.isFlowing = true;
    this.stuckSince = now;
  }

  refused(now: number): void {
    // A refusal long after the last is a new trouble.
    if (now - Math.max(this.closedUntil, this.lastTurn) > LONGEST_PAUSE.key) this.stuckSince = now;
    this.isFlowing = false;
    this.closedUntil =
      now + Math.ceil(Math.min(Math.max((now - this.stuckSince) / 4, SHORTEST_PAUSE), this.longestPause));
  }
}

/** Paces the messages that a full queue has refused. They wait in the broker, and a target's are tried one at a time. */
export class FullRoutes {
  /** The least recently used come first. */
  private readonly gates = new Map<string, Gate>();

  constructor(private readonly clock: Clock) {}

  /** For a message that was refused before. Resolves to false if `send` did, or if it is too soon to call it. */
  tryAgain(route: Route, send: () => Promise<boolean>): Promise<boolean> {
    const { target, key } = this.gatesOf(route);
    const attempt = target.trying.then(async () => {
      const now = this.clock.now();
      if (now < key.closedUntil || (now < target.closedUntil && !key.isFlowing)) return false;
      const isTaken = await send();
      for (const gate of [target, key]) gate[isTaken ? 'took' : 'refused'](this.clock.now());
      return isTaken;
    });
    target.trying = attempt.catch(ignore);
    return attempt;
  }

  /** For a message's first refusal. It must not keep the target's gate shut on keys that have room again. */
  refused(route: Route): void {
    const now = this.clock.now();
    const { key } = this.gatesOf(route);
    if (now >= key.closedUntil) key.refused(now);
  }

  /** The time at which one more message should come back. */
  nextTurn(route: Route): number {
    const { target, key } = this.gatesOf(route);
    const spaced = Math.max(target.lastTurn + SPACING, this.clock.now());
    const turn = Math.max(spaced, key.lastTurn + SPACING, key.closedUntil, target.closedUntil);
    target.lastTurn = spaced;
    key.lastTurn = turn;
    return turn;
  }

  private gatesOf({ exchange, routingKey }: Route): { target: Gate; key: Gate } {
    const isQueue = exchange === '';
    const key = this.gate([exchange, routingKey], isQueue ? LONGEST_PAUSE.target : LONGEST_PAUSE.key);
    return { key, target: isQueue ? key : this.gate([exchange], LONGEST_PAUSE.target) };
  }

  private gate(names: readonly string[], longestPause: number): Gate {
    const name = JSON.stringify(names);
    const gate = this.gates.get(name) ?? new Gate(longestPause);
    this.gates.delete(name);
    if (this.gates.set(name, gate).size > MOST_GATES) this.gates.delete(this.gates.keys().next().value as string);
    return gate;
  }
}
