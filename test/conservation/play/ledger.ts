import type { Clock } from 'springhare';

/** The lines of the promise, and the order that a plain listener keeps. */
export type Line =
  | '1 (nothing is lost)'
  | '2 (trouble is its own)'
  | '3 (not stuck or unbounded)'
  | '4 (as sent)'
  | 'order'
  | 'rate'
  | 'time';
export const LOST: Line = '1 (nothing is lost)';
export const BLAMED: Line = '2 (trouble is its own)';
export const STUCK: Line = '3 (not stuck or unbounded)';
export const ALTERED: Line = '4 (as sent)';

/** All that is known of one message. */
export class Account {
  readonly id: number;
  readonly behaviour: string;
  readonly size: number;
  send: 'unsent' | 'unknown' | 'resolved' | 'refused' = 'unsent';
  /** When its delay ends, on the stage's clock. */
  due = 0;
  /** The same at the latest: a delayed exchange counts from when it gets the message. */
  dueBy = 0;
  /** How often an application or the broker has sent it to its exchange. */
  publishes = 0;
  deliveries = 0;
  mostReturns = 0;
  calls = 0;
  /** Its latest delivery is with a handler. */
  inCall = false;
  /** It, or a batch that it was in, has hung. */
  hasHung = false;
  /** It, or a batch that it was in, has had trouble that no outage caused. */
  wasInDoubt = false;
  failures = 0;
  kills = 0;
  /** The numbers of the calls that returned. */
  readonly successes: number[] = [];
  /** The reason for each time that it was parked. */
  readonly parkings: string[] = [];
  parked = false;
  /** Its fault was put right before a replay, so that it now succeeds. */
  mended = false;
  replayed = false;
  /** It ran out of returns while an alarm kept it from being copied. */
  indefensible = false;

  constructor({ id, behaviour, size }) {
    this.id = id;
    this.behaviour = behaviour;
    this.size = size;
  }

  get handled(): boolean {
    return this.successes.length > 0;
  }
}

/** What happened in a situation, as seen from outside the product. */
export class Ledger {
  readonly accounts: Account[];
  readonly journal: { at: number; text: string; ids?: number[] }[] = [];
  readonly faults = new Map<string, { line: Line; text: string; ids: Set<number> }>();
  readonly firstCalls: number[] = [];
  readonly firstSuccesses: number[] = [];
  outageEndsAt = Number.NEGATIVE_INFINITY;
  calls = 0;
  /** Crashes that no message caused. */
  crashes = 0;
  /** Cuts, and stops that did not wait for the work in hand. */
  interruptions = 0;
  restarts = 0;
  alarms = 0;
  lastProgress: number;
  private readonly began: number;

  constructor(
    messages,
    private readonly clock: Clock,
  ) {
    this.accounts = messages.map((message) => new Account(message));
    this.began = this.lastProgress = clock.now();
  }

  note(text: string, ids?: number[]): void {
    this.journal.push({ at: Math.round(this.clock.now() - this.began), text, ids });
  }

  progress(): void {
    this.lastProgress = this.clock.now();
  }

  fault(line: Line, text: string, accounts: { id: number }[] = []): void {
    const fault = this.faults.get(text) ?? { line, text, ids: new Set<number>() };
    this.faults.set(text, fault);
    for (const { id } of accounts) fault.ids.add(id);
  }

  /** A fault if any message is among the offenders. */
  forbid(line: Line, text: string, offends: (account: Account) => unknown): void {
    const offenders = this.accounts.filter(offends);
    if (offenders.length > 0) this.fault(line, text, offenders);
  }

  /** The account of a message that turned up somewhere. */
  find(id: number | undefined): Account | undefined {
    const account = this.accounts[id ?? -1];
    if (!account) this.fault(LOST, 'A message turned up that nobody sent');
    return account;
  }
}
