import type { Message, MessagePostProcessor } from '../message.js';
import type { ContractTemplate } from './contract-template.js';
import type { ConvertOptions, ReceiveOptions, RequestOptions, SendOptions } from './send-options.js';
import type { Settled } from './settled.js';

// Not abstract, so that a test's own subclass need not have them.
export interface AmqpTemplate extends ContractTemplate {}

/** What a template can do. It is a class so that it can be injected; `RabbitTemplate` implements it. */
// biome-ignore lint/suspicious/noUnsafeDeclarationMerging: RabbitTemplate implements the interface's methods.
export abstract class AmqpTemplate {
  /** Sends to the template's exchange. By default that is the default exchange, and the key is a queue's name. */
  abstract convertAndSend<Then = unknown>(
    routingKey: string,
    payload: Settled<Then>,
    postProcessor?: MessagePostProcessor,
  ): Promise<void>;
  /**
   * Resolves when the broker has the message, and rejects if it was unroutable or refused.
   * @example await rabbit.convertAndSend('orders', 'placed', order, { delay: 60_000 });
   */
  abstract convertAndSend<Then = unknown>(
    exchange: string,
    routingKey: string,
    payload: Settled<Then>,
    options?: SendOptions | MessagePostProcessor,
  ): Promise<void>;

  /** Like `convertAndSend`, for a message whose bytes are ready. */
  abstract send(exchange: string, routingKey: string, message: Message, options?: SendOptions): Promise<void>;

  /** Takes one message off the queue, as it is. Resolves to `null` if the queue is empty. */
  abstract receive(queue: string, options?: ReceiveOptions): Promise<Message | null>;

  /** Like `receive`, for the payload. A message that cannot be converted is parked, and the call rejects. */
  abstract receiveAndConvert<T = unknown>(
    queue: string,
    options?: ReceiveOptions & ConvertOptions<T>,
  ): Promise<T | null>;

  abstract convertSendAndReceive<T = unknown, Then = unknown>(routingKey: string, payload: Settled<Then>): Promise<T>;
  /**
   * Resolves to what the handler returned. Rejects with a `RemoteError` if it threw, or when the timeout passes.
   * @example const quote = await rabbit.convertSendAndReceive('prices', 'quote', cart, { type: Quote });
   */
  abstract convertSendAndReceive<T = unknown, Then = unknown>(
    exchange: string,
    routingKey: string,
    payload: Settled<Then>,
    options?: (RequestOptions & ConvertOptions<T>) | MessagePostProcessor,
  ): Promise<T>;

  /** Like `convertSendAndReceive`, with messages as they are. */
  abstract sendAndReceive(
    exchange: string,
    routingKey: string,
    message: Message,
    options?: RequestOptions,
  ): Promise<Message>;

  /** What `work` sends and receives, in any code that it calls, takes effect only if it succeeds. */
  abstract transaction<T>(work: (template: this) => T | Promise<T>): Promise<T>;
}
