import { envelopeOf } from '../conversion/nest-envelope.js';
import {
  AmqpRejectAndDontRequeueError,
  ImmediateAcknowledgeAmqpError,
  ImmediateRequeueAmqpError,
  RetryAfterError,
  ValidationError,
} from '../errors.js';
import type { Message } from '../message.js';
import type { ListenerSettings } from '../options/types.js';
import { DIRECT_REPLY_TO } from '../replying/address.js';
import { takesSilenceForNull } from '../replying/caller.js';
import type { Outcome } from '../strategies.js';
import { backoffInterval, LONGEST_TIMER } from '../support/time.js';
import type { Delivery } from './delivery.js';
import type { Handler } from './endpoint.js';

export const ACK: Outcome = { kind: 'ack' };
export const LEAVE: Outcome = { kind: 'leave' };

/** For a message that a stopping listener may not handle now. Without acks, only a copy can return it to its queue. */
export function giveUp({ canHandBack }: Pick<Delivery, 'canHandBack'>): Outcome {
  return canHandBack ? LEAVE : { kind: 'requeue', error: new ImmediateRequeueAmqpError('The listener stopped first') };
}

/** Whether the handler has said what is to become of the message, so that the error is no sign of an outage. */
export function isVerdict(error: unknown): boolean {
  return (
    isHopeless(error) || error instanceof ImmediateRequeueAmqpError || error instanceof ImmediateAcknowledgeAmqpError
  );
}

function isHopeless(error: unknown): boolean {
  return error instanceof AmqpRejectAndDontRequeueError || error instanceof ValidationError;
}

/** Decides outcomes, and does nothing about them. */
export class OutcomePolicy {
  constructor(private readonly settings: ListenerSettings) {}

  succeeded(message: Message, handler: Handler, result: unknown): Outcome {
    const caller = this.callerOf(message);
    const address = caller ?? handler.sendTo;
    // Behind a direct reply-to, or a request of Nest's, there is always somebody waiting, who would otherwise time out.
    const answers =
      (result !== undefined && result !== null) ||
      (caller !== undefined && this.settings.envelope !== undefined && envelopeOf(message) !== undefined) ||
      (caller?.startsWith(DIRECT_REPLY_TO) && !takesSilenceForNull(message));
    if (address !== undefined && answers) return { kind: 'reply', address, result: result ?? null };
    return this.done;
  }

  /** For a message that needs nothing more than its acknowledgement. */
  get done(): Outcome {
    return this.settings.ackMode === 'manual' ? LEAVE : ACK;
  }

  /** The message could not be unpacked, converted or validated, or has no handler. */
  unreadable(message: Message, error: unknown): Outcome {
    const address = this.callerOf(message);
    return address === undefined ? { kind: 'park', error } : { kind: 'refuse', address, error };
  }

  /** `messages` is how many were handled together with `message`, itself included. */
  failed(message: Message, error: unknown, messages: number): Outcome {
    // A batch fails as a whole, for the sake of any one item.
    if (messages > 1) return { kind: 'split', error };
    if (error instanceof ImmediateRequeueAmqpError) return { kind: 'requeue', error };
    const address = this.callerOf(message);
    if (address !== undefined) return { kind: 'refuse', address, error };
    if (error instanceof ImmediateAcknowledgeAmqpError) return ACK;
    const attempt = message.properties.retryCount + 1;
    const { retry } = this.settings;
    if (isHopeless(error) || attempt >= retry.maxAttempts) return { kind: 'park', error };
    if (error instanceof RetryAfterError)
      return { kind: 'retry', error, attempt, delay: Math.min(error.delay, LONGEST_TIMER) };
    const spread = backoffInterval(retry, attempt) * (1 + retry.jitter * (2 * Math.random() - 1));
    return { kind: 'retry', error, attempt, delay: Math.round(Math.min(spread, retry.maxInterval)) };
  }

  /** A batch handler's result belongs to no one message, so its messages are not requests. */
  private callerOf(message: Message): string | undefined {
    return this.settings.batch ? undefined : message.properties.replyTo || undefined;
  }
}
