// What an application can plug into a listener.
import type { HandleContext } from './interceptor.js';
import type { Message } from './message.js';

export interface RabbitListenerErrorHandler {
  /** Return to count the message as handled, with the value as its reply. Throw to go on with retrying and parking. */
  handleError(error: unknown, context: HandleContext): unknown;
}

export interface MessageRecoverer {
  /** Takes a message that failed for good. It is acknowledged when this returns, and parked if this throws. */
  recover(message: Message, error: unknown): void | Promise<void>;
}

/** What is to become of a message. */
export type Outcome =
  | { kind: 'ack' }
  /** The handler settles it itself, under `ackMode: 'manual'`. */
  | { kind: 'leave' }
  | { kind: 'requeue'; error: unknown }
  /** Attempt number `attempt` has failed, and the next follows in `delay` milliseconds. */
  | { kind: 'retry'; error: unknown; attempt: number; delay: number }
  | { kind: 'park'; error: unknown }
  | { kind: 'reply'; address: string; result: unknown }
  /** The caller of a request is told of the failure. */
  | { kind: 'refuse'; address: string; error: unknown }
  /** A batch has failed, and each of its messages gets a turn of its own. */
  | { kind: 'split'; error: unknown };

export interface StageContext {
  readonly listenerId: string;
  readonly queue: string;
  /** One message, or all those of a batch. */
  readonly messages: readonly Message[];
  /** Counted from 1. */
  readonly attempt: number;
  /** Fires when the messages can no longer be acknowledged. */
  readonly signal: AbortSignal;
  /** The listener starts on no further message until the returned function is called, or until it is restarted. */
  pauseIntake(reason?: string): () => void;
}

/**
 * A step of your own in a listener's pipe. It runs for each attempt, before the message is converted.
 * @example
 * const timing: ListenerStage = {
 *   async handle({ queue }, next) {
 *     const outcome = await next();
 *     console.log(queue, outcome.kind);
 *     return outcome;
 *   },
 * };
 */
export interface ListenerStage {
  /** `next` runs the rest of the pipe, and never rejects. Return its outcome or another. Throwing fails the attempt. */
  handle(context: StageContext, next: () => Promise<Outcome>): Outcome | Promise<Outcome>;
}
