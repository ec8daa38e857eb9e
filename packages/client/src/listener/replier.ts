import { TEXT_CONTENT } from '../conversion/content-type.js';
import type { MessageConverter } from '../conversion/index.js';
import { wrapText } from '../conversion/java-wrapping.js';
import { aroundSend, type RabbitInterceptor } from '../interceptor.js';
import { Message, MessageProperties } from '../message.js';
import { DIRECT_REPLY_TO, parseReplyAddress } from '../replying/address.js';
import { callerOf } from '../replying/caller.js';
import { failureReply } from '../replying/failure.js';
import type { Sender } from '../sending/sender.js';
import type { UnitOfWork } from '../transaction/unit-of-work.js';

/** Sends a handler's result or failure to where the request or `@SendTo` asks. */
export class Replier {
  constructor(
    private readonly sender: Sender,
    private readonly converter: MessageConverter,
    private readonly interceptors: readonly RabbitInterceptor[],
  ) {}

  /** With a `unit`, the reply goes out when that commits. Throws at once for a result that cannot be converted. */
  reply(request: Message, address: string, result: unknown, unit?: UnitOfWork): Promise<void> {
    return this.send(request, address, this.answer(request, result), result, unit);
  }

  async refuse(request: Message, address: string, error: unknown): Promise<void> {
    return this.send(request, address, this.failure(request, error), undefined);
  }

  protected failure(request: Message, error: unknown): Message {
    return failureReply(error, callerOf(request));
  }

  protected answer(request: Message, result: unknown): Message {
    if (result instanceof Message) return new Message(result.body, result.properties.clone());
    const message = this.converter.toMessage(result, new MessageProperties());
    const isText = typeof result === 'string' && message.properties.contentType === TEXT_CONTENT;
    return isText && request.properties.replyTo && callerOf(request) === 'json' ? wrapText(message) : message;
  }

  private send(
    inReplyTo: Message,
    address: string,
    message: Message,
    payload: unknown,
    unit?: UnitOfWork,
  ): Promise<void> {
    const { sender, interceptors } = this;
    const { properties } = message;
    // A caller that has gone away is no failure of the handler.
    const direct = address.startsWith(DIRECT_REPLY_TO);
    properties.correlationId =
      inReplyTo.properties.correlationId ?? inReplyTo.properties.messageId ?? properties.correlationId;
    // A handler that returns the request itself would otherwise ask for a reply to its reply.
    if (properties.replyTo === inReplyTo.properties.replyTo) properties.replyTo = undefined;
    if (direct) properties.persistent = false;
    const { exchange, routingKey } = parseReplyAddress(address);
    const context = { exchange, routingKey, message, mandatory: !direct, payload, inReplyTo };
    const send = (): Promise<void> =>
      unit ? unit.hold({ publication: context, sender }) : sender.send(sender.createSend(context));
    return interceptors.length === 0 ? send() : aroundSend(interceptors, context, send);
  }
}
