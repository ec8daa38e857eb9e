import { messageOf } from '../errors.js';
import type { MessageFailureEvent, RabbitEvents } from '../events.js';
import type { Logger } from '../logger.js';
import type { Delivery } from './delivery.js';

/** Tells the log, and those who subscribe to events, what has gone wrong in one listener. */
export class FailureLog {
  constructor(
    readonly listenerId: string,
    private readonly maxAttempts: number,
    private readonly logger: Logger,
    private readonly events: RabbitEvents,
  ) {}

  eventFor({ queue, message }: Delivery, error: unknown): MessageFailureEvent {
    return { listenerId: this.listenerId, queue, message, error };
  }

  retried(delivery: Delivery, { error, attempt, delay }: { error: unknown; attempt: number; delay: number }): void {
    const what = `failed attempt ${attempt} of ${this.maxAttempts}, and tries again in ${delay} ms`;
    this.log('warn', delivery, what, error, { attempt });
    this.events.announce('retried', { ...this.eventFor(delivery, error), attempt, delay });
  }

  /** `what` goes on from the listener's name. */
  log(level: 'warn' | 'error', { queue, message }: Delivery, what: string, err?: unknown, more?: object): void {
    const { listenerId } = this;
    const fields = { err, listenerId, queue, messageId: message.properties.messageId, ...more };
    this.logger[level](fields, `Listener ${listenerId} ${what}${err === undefined ? '' : `: ${messageOf(err)}`}`);
  }
}
