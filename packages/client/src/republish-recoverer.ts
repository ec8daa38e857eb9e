import type { Message } from './message.js';
import { lastingCopyOf, withFailure } from './parking/failure-headers.js';
import type { MessageRecoverer } from './strategies.js';
import type { AmqpTemplate } from './template/amqp-template.js';

/** Sends failed messages to an exchange of your choice, with the failure in their headers. */
export class RepublishMessageRecoverer implements MessageRecoverer {
  /** `routingKey` defaults to Spring's: `error.` and the original key. */
  constructor(
    private readonly template: AmqpTemplate,
    private readonly exchange: string,
    private readonly routingKey?: string,
  ) {}

  recover(message: Message, error: unknown): Promise<void> {
    const routingKey = this.routingKey ?? `error.${message.properties.receivedRoutingKey}`;
    return this.template.send(this.exchange, routingKey, withFailure(lastingCopyOf(message), error));
  }
}
