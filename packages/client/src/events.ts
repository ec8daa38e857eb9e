import { EventEmitter } from 'node:events';
import { messageOf } from './errors.js';
import type { Logger } from './logger.js';
import type { Message } from './message.js';
import { isPromise } from './support/async.js';

export type ConnectionRole = 'publisher' | 'consumer';

export interface ConnectionEvent {
  role: ConnectionRole;
  /** `host:port`. */
  address: string;
}

export interface MessageFailureEvent {
  /** Absent when `receiveAndConvert` took the message, and for a delayed message that reached no queue. */
  listenerId?: string;
  /** Where it failed or, for such a delayed message, where it is parked. */
  queue: string;
  message: Message;
  error: unknown;
}

/** `half-open`: it is trying a message, to see whether the outage is over. */
export type BreakerState = 'closed' | 'open' | 'half-open';

export interface RabbitEventMap {
  connected: [ConnectionEvent];
  lost: [ConnectionEvent & { error: Error }];
  blocked: [ConnectionEvent & { reason: string }];
  unblocked: [ConnectionEvent];
  /** The broker ended a consumer, most often because its queue was deleted. */
  consumerCancelled: [{ listenerId: string; queue: string }];
  /** `error` is the latest failure. With `open`, the next probe follows in `delay` milliseconds. */
  breaker: [{ listenerId: string; state: BreakerState; error?: unknown; delay?: number }];
  /** Attempt number `attempt` failed, and the next follows in `delay` milliseconds. */
  retried: [MessageFailureEvent & { attempt: number; delay: number }];
  /** `destination` is the parking queue or the dead-letter exchange. It is absent when a recoverer took the message. */
  parked: [MessageFailureEvent & { destination?: string }];
}

export class RabbitEvents extends EventEmitter<RabbitEventMap> {
  constructor(private readonly logger: Logger) {
    super();
  }

  /** Like `emit`, but a subscriber that fails cannot interrupt a recovery or an acknowledgement. */
  announce<Name extends keyof RabbitEventMap>(name: Name, event: RabbitEventMap[Name][0]): void {
    const report = (err: unknown): void =>
      this.logger.error({ err }, `A subscriber to "${name}" failed: ${messageOf(err)}`);
    for (const subscriber of (this as EventEmitter).rawListeners(name)) {
      try {
        const result: unknown = subscriber(event);
        if (isPromise(result)) result.then(undefined, report);
      } catch (error) {
        report(error);
      }
    }
  }
}
