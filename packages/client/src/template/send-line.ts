import { AmqpError } from '../errors.js';
import type { Message } from '../message.js';
import { footprintOf } from '../sending/footprint.js';
import { abortedError, type PendingSends } from '../sending/send.js';
import { Activity } from '../support/activity.js';
import { ignore, onAbort } from '../support/async.js';
import type { WorkTracker } from '../support/work-tracker.js';
import type { UnitOfWork, UnitsOfWork } from '../transaction/unit-of-work.js';

export interface SendLineParts {
  readonly pending: PendingSends;
  readonly work: WorkTracker;
  readonly units: UnitsOfWork;
  readonly sendTimeout: number;
}

export interface Waiting {
  readonly message: Message;
  readonly signal: AbortSignal | undefined;
  /** What must succeed before it goes, such as its validation. */
  readonly ready?: Promise<unknown>;
}

/** Keeps sends in the order of their calls while one of them waits for its validation or its exchange. */
export class SendLine {
  private readonly waiting = new Activity();
  private last: Promise<unknown> = Promise.resolve();

  private readonly apart = new WeakMap<UnitOfWork, SendLine>();

  constructor(private readonly parts: SendLineParts) {}

  /** A line for the sends of one database transaction, which must not wait behind any that need the broker. */
  apartFor(unit: UnitOfWork): SendLine {
    const line = this.apart.get(unit) ?? new SendLine(this.parts);
    this.apart.set(unit, line);
    return line;
  }

  isBusyFor(unit: UnitOfWork): boolean {
    return this.apart.get(unit)?.isBusy ?? false;
  }

  /** While this is true, every send must `join`. */
  get isBusy(): boolean {
    return this.waiting.count > 0;
  }

  /** Resolves when those that are in the line now have been handed on. */
  async passed(): Promise<void> {
    await this.last;
  }

  /** Calls `send` in its turn, in the caller's transaction and trace. */
  join(waiting: Waiting, send: () => Promise<void>): Promise<void> {
    const { pending, work, units } = this.parts;
    const bytes = footprintOf(waiting.message);
    waiting.ready?.catch(ignore);
    if (waiting.signal?.aborted) return Promise.reject(abortedError(waiting.signal));
    if (!pending.reserve(bytes)) return Promise.reject(pending.fullError());
    const unit = units.current;
    const arrive = unit?.expectSend();
    const leave = (): void => {
      arrive?.();
      pending.free(bytes);
      this.waiting.end();
    };
    this.waiting.begin();
    // In an array, so that the next in line does not wait for this one's confirm.
    const handedOn = Promise.all([this.readiness(waiting), this.last]).then(
      (): [Promise<void>] => {
        leave();
        return [send()];
      },
      (error: unknown): never => {
        leave();
        throw error;
      },
    );
    // One that fails early must not let the next pass those before it.
    this.last = Promise.allSettled([this.last, handedOn]).then(ignore);
    const sent = work.of.preparing.track(handedOn.then(([sending]) => work.waitFor('preparing', sending)));
    return unit?.approaching.track(sent) ?? sent;
  }

  /** A validation that never ends would otherwise hold up every send for good. */
  private readiness({ ready, signal }: Waiting): Promise<unknown> | undefined {
    if (!ready) return undefined;
    const { sendTimeout } = this.parts;
    return new Promise((resolve, reject) => {
      const end = (settle: (value: unknown) => void, value: unknown): void => {
        clearTimeout(timer);
        detach();
        settle(value);
      };
      const timeUp = (): void => {
        const message = `The message was not sent: its validation, or the declaration of its exchange, took more than ${sendTimeout} ms.`;
        end(reject, new AmqpError('SEND_TIMEOUT', message));
      };
      const timer = setTimeout(timeUp, sendTimeout);
      const detach = onAbort(signal, () => end(reject, abortedError(signal as AbortSignal)));
      ready.then(
        () => end(resolve, undefined),
        (error: unknown) => end(reject, error),
      );
    });
  }
}
