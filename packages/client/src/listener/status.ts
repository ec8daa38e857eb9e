import type { BreakerState } from '../events.js';
import type { Activity } from '../support/activity.js';
import type { Clock } from '../support/time.js';
import type { Dispatcher } from './dispatcher.js';
import type { Intake } from './intake/intake.js';
import type { Lanes } from './order/lanes.js';
import type { Parker } from './parker.js';

export interface ListenerStatus {
  id: string;
  queues: readonly string[];
  /**
   * `recovering`: it should consume, and cannot. `parking-failed`: it holds a failed message that it cannot park.
   * `stalled`: it holds messages and makes no progress. `paused`: by `pause`, by a stage or by its breaker.
   */
  state: 'stopped' | 'starting' | 'running' | 'paused' | 'recovering' | 'parking-failed' | 'stalled' | 'stopping';
  reason?: string;
  /** For a listener that has a breaker and runs. */
  breaker?: BreakerState;
  /** Handlers, replies and parkings in progress. Those that only wait for their next attempt do not count. */
  active: number;
}

export interface StatusParts {
  readonly intake: Intake;
  readonly dispatcher: Dispatcher;
  readonly lanes: Lanes | undefined;
  readonly parker: Parker;
  readonly waitingForTrial: Activity;
  readonly stallTimeout: number;
  readonly clock: Clock;
  pausedBecause(): string | undefined;
}

const PATIENCE_WITH_SUSPECTS = 10_000;

/** Says what keeps a running listener from going on, if anything does. */
export class StatusReader {
  /** The latest ack timeout, and how many jobs had been finished by then. */
  private lastTimeout: { length: number; finished: number } | undefined;

  constructor(private readonly parts: StatusParts) {}

  timedOut(length: number): void {
    this.lastTimeout = { length, finished: this.parts.dispatcher.finished };
  }

  read(): Pick<ListenerStatus, 'state' | 'reason'> {
    const troubled = this.parts.intake.consumers.find((consumer) => consumer.problem !== undefined);
    if (troubled) return { state: 'recovering', reason: `${troubled.queue}: ${troubled.problem}` };
    const { failure } = this.parts.parker;
    if (failure !== undefined) return { state: 'parking-failed', reason: failure };
    const pauseReason = this.parts.pausedBecause() ?? this.parts.dispatcher.pauseReason;
    if (pauseReason !== undefined) return { state: 'paused', reason: pauseReason };
    const stall = this.stall();
    return stall === undefined ? { state: 'running' } : { state: 'stalled', reason: stall };
  }

  private stall(): string | undefined {
    const { lastTimeout } = this;
    const { dispatcher, lanes } = this.parts;
    const isFull = dispatcher.isFull || this.parts.intake.consumers.some((consumer) => consumer.isFull);
    const isBehindSuspect = this.parts.waitingForTrial.count > 0;
    if (!(isFull || lanes?.hasWaiting) || (dispatcher.isResting && !isBehindSuspect)) return undefined;
    if (lastTimeout?.finished === dispatcher.finished) {
      return `no handler has finished since the broker took messages back, after its ack timeout of ${lastTimeout.length} ms`;
    }
    const still = this.parts.clock.now() - dispatcher.progressAt;
    const patience = isBehindSuspect
      ? Math.min(this.parts.stallTimeout, PATIENCE_WITH_SUSPECTS)
      : this.parts.stallTimeout;
    if (still < Math.min(patience, (lastTimeout?.length ?? Number.POSITIVE_INFINITY) / 2)) return undefined;
    let cause = dispatcher.isFull ? 'no handler has finished' : 'none of the messages that it holds has been settled';
    if (isBehindSuspect) cause = "a message that must run alone has waited for another listener's";
    return `${cause} for ${Math.round(still / 1000)} s, and ${isFull ? 'it can take no more' : 'others of their keys wait'}`;
  }
}
