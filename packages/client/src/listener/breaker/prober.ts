import type { BreakerSettings } from '../../options/types.js';
import { backoffInterval, type Clock } from '../../support/time.js';
import type { Waiter, WaitingRoom } from './waiting-room.js';

/** How many messages the listener takes in at most, to find a good one. */
export const MOST_WAITING = 1000;
const LONGEST_STEP = 32;
/** Rounds in which the probe is the next message in line. After them it skips ahead, further each time. */
const CAREFUL_ROUNDS = 3;

export interface ProberParts {
  readonly settings: BreakerSettings;
  readonly room: WaitingRoom;
  readonly clock: Clock;
  /** Called when it has room for more messages. */
  onReach(): void;
  onRound(): void;
  /** A round has ended without a success, and the next follows in `delay`. */
  onRest(delay: number): void;
  onGiveUp(): void;
}

/**
 * Tries two messages in each round, for as long as the breaker is open. The oldest comes first, so that the end of an
 * outage keeps the order. Another follows, in case the oldest is bad.
 */
export class Prober {
  private reach: number;
  private round = 0;
  private readonly startedAt: number;
  private nextRoundAt = 0;
  private quietUntil = 0;
  /** What the present round has yet to try. `new`: there was no untried message, and one may still come. */
  private step: 'oldest' | 'other' | 'new' | undefined;
  private running: Waiter | undefined;
  private cancelTimer: (() => void) | undefined;

  constructor(
    private readonly parts: ProberParts,
    failed: number,
  ) {
    this.startedAt = parts.clock.now();
    this.reach = failed + 1;
    this.schedule();
  }

  get hasRoom(): boolean {
    return this.parts.room.size + (this.running ? 1 : 0) < this.reach;
  }

  get nextRoundIn(): number {
    return Math.max(0, Math.ceil(Math.max(this.nextRoundAt, this.quietUntil) - this.parts.clock.now()));
  }

  /** The other side has said how long to stay away. */
  keepQuiet(delay: number): void {
    this.quietUntil = Math.max(this.quietUntil, this.parts.clock.now() + delay);
    this.step = undefined;
  }

  /** `isTelling` is false if the call says nothing about the outage, as when the message cannot be read. */
  probed(isTelling: boolean): void {
    this.running = undefined;
    if (!isTelling) this.step ??= 'new';
    if (this.step !== 'other') this.parts.onRest(this.nextRoundIn);
    this.goOn();
    this.parts.onReach();
  }

  /** Call when a message has come in. */
  goOn(): void {
    const { room } = this.parts;
    // A probe that hangs is lost at the ack timeout.
    if (!this.step || (this.running && !this.running.delivery.lifetime.isOver)) return;
    const { step } = this;
    const { untried } = room;
    const waiter = step === 'oldest' ? room.inOrder[0] : (untried ?? (step === 'other' ? room.stalest : undefined));
    if (step === 'oldest') this.step = waiter ? 'other' : step;
    else this.step = untried ? undefined : 'new';
    if (step === 'other' && !waiter) this.parts.onRest(this.nextRoundIn);
    this.running = waiter;
    waiter?.summon('probe');
  }

  stop(): void {
    this.cancelTimer?.();
    this.step = undefined;
  }

  private schedule(): void {
    const { settings, clock } = this.parts;
    const wait = Math.max(settings.initialInterval, backoffInterval({ ...settings, multiplier: 2 }, this.round + 1));
    this.nextRoundAt = clock.now() + wait;
    this.cancelTimer = clock.schedule(wait, this.onTime);
  }

  private readonly onTime = (): void => {
    const { settings, clock } = this.parts;
    const timeLeft = this.startedAt + settings.giveUpAfter - clock.now();
    if (timeLeft <= 0) this.parts.onGiveUp();
    else if (clock.now() >= this.quietUntil) this.beginRound();
    else this.cancelTimer = clock.schedule(Math.min(this.nextRoundIn, timeLeft), this.onTime);
  };

  private beginRound(): void {
    const { room } = this.parts;
    this.round++;
    this.schedule();
    const stride = Math.min(2 ** Math.max(0, this.round - CAREFUL_ROUNDS), LONGEST_STEP);
    this.reach = Math.min(Math.max(this.reach, room.size) + stride, MOST_WAITING);
    this.step = 'oldest';
    this.parts.onRound();
    this.goOn();
    this.parts.onReach();
  }
}
