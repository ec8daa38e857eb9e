import type { Core } from '../core.js';
import { aroundSend } from '../interceptor.js';
import { Message, MessageProperties } from '../message.js';
import { DIRECT_REPLY_TO, failureReply, parseReplyAddress } from '../reply.js';

/** Sends a handler's result or failure to where the request or `@SendTo` asks. */
export class Replier {
  constructor(private readonly core: Core) {}

  async reply(request: Message, address: string, result: unknown): Promise<void> {
    const message =
      result instanceof Message
        ? new Message(result.body, result.properties.clone())
        : this.core.converter.toMessage(result, new MessageProperties());
    return this.send(request, address, message, result);
  }

  async refuse(request: Message, address: string, error: unknown): Promise<void> {
    return this.send(request, address, failureReply(error, new MessageProperties()), undefined);
  }

  private send(inReplyTo: Message, address: string, message: Message, payload: unknown): Promise<void> {
    const { sender, interceptors } = this.core;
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
    const send = (): Promise<void> => sender.send(sender.createSend(context));
    return interceptors.length === 0 ? send() : aroundSend(interceptors, context, send);
  }
}
