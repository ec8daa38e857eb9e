import type { HandleContext } from '../interceptor.js';
import type { Outcome } from '../strategies.js';
import type { Eventually } from '../support/async.js';
import { onAbort } from '../support/async.js';
import type { UnitOfWork } from '../transaction/unit-of-work.js';
import type { Delivery } from './delivery.js';
import type { Invoker } from './invoker.js';
import type { Permit } from './rate-limiter.js';

export type SlotUse = 'keep' | 'free';

/** A job's place among those that the listener runs at once. */
export interface Slot {
  /** Waits for `event`. Unless `use` says otherwise, others have the place meanwhile if that cannot break their order. */
  rest<T>(deliveries: readonly Delivery[], event: Promise<T>, use?: SlotUse): Promise<T>;
  /** Of the job's messages, a handler has these from now on. */
  handOver(deliveries: readonly Delivery[]): void;
}

/** One message or one batch on its way through the pipe. A stage leaves here what the stages within it need. */
export class Job {
  unit: UnitOfWork | undefined = undefined;
  invoker: Invoker | undefined = undefined;
  /** In a batch listener, the array. */
  payload: unknown = undefined;
  /** What interceptors and the error handler are told, if there are any. */
  context: HandleContext | undefined = undefined;
  /** While this is set, what a manual acknowledgement asks for goes here and not to the broker. */
  heldVerdicts: Outcome[] | undefined = undefined;
  /** Whether a manual acknowledgement has been given. */
  isAcknowledged = false;
  /** Whether that was to put the message back or to park it. */
  isRefused = false;
  /** The call may go on, and has no more say. */
  hasTimedOut = false;
  /** How the attempt went, if that says anything about an outage. `held-back`: the breaker opened before it began. */
  result: 'succeeded' | 'failed' | 'held-back' | undefined = undefined;
  /** The rate limit's, to use when the handler is called. */
  permit: Permit | undefined = undefined;
  /** Asked after a wait, in which the breaker may have opened. */
  mustHoldBack: (() => boolean) | undefined = undefined;

  constructor(
    public deliveries: readonly Delivery[],
    readonly slot: Slot,
  ) {}

  get first(): Delivery {
    return this.deliveries[0] as Delivery;
  }

  /** Takes on what became of another job for the same attempt. */
  takeOver({ deliveries, result, unit }: Job): void {
    Object.assign(this, { deliveries, result, unit });
  }

  /** After a wait: leaves out the messages that need no handler any more, unless that is all. Returns whether any do. */
  keepWanted(): boolean {
    const wanted = this.deliveries.filter(({ settled, abandoned }) => !settled && !abandoned);
    if (wanted.length > 0) this.deliveries = wanted;
    return wanted.length > 0;
  }

  /**
   * Gives `use` a signal that fires when a delivery is lost. It is the call's own, or what users attach to it would
   * pile up for the life of the channel.
   */
  async withSignal<T>(use: (signal: AbortSignal) => T | Promise<T>): Promise<T> {
    const controller = new AbortController();
    const sources = [...new Set(this.deliveries.map(({ lifetime }) => lifetime.endedSignal))];
    const abort = (): void => controller.abort(sources.find((source) => source.aborted)?.reason);
    const detachers = sources.map((source) => onAbort(source, abort));
    if (sources.some((source) => source.aborted)) abort();
    try {
      return await use(controller.signal);
    } finally {
      for (const detach of detachers) detach();
    }
  }
}

/** The rest of the pipe. It never throws or rejects, and returns no promise where it has not had to wait. */
export type Step = (job: Job) => Eventually<Outcome>;

export type Stage = (next: Step) => Step;
