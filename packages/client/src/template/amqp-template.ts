import type { Message, MessagePostProcessor } from '../message.js';
import type { ConvertOptions, ReceiveOptions, RequestOptions, SendOptions } from './send-options.js';

/** What a template can do. It is a class so that it can be injected; `RabbitTemplate` implements it. */
export abstract class AmqpTemplate {
  /** Sends to the template's exchange. By default that is the default exchange, and the key is a queue's name. */
  abstract convertAndSend(routingKey: string, payload: unknown, postProcessor?: MessagePostProcessor): Promise<void>;
  /**
   * Resolves when the broker has the message, and rejects if it was unroutable or refused.
   * @example await rabbit.convertAndSend('orders', 'placed', order, { delay: 60_000 });
   */
  abstract convertAndSend(
    exchange: string,
    routingKey: string,
    payload: unknown,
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

  abstract convertSendAndReceive<T = unknown>(routingKey: string, payload: unknown): Promise<T>;
  /**
   * Resolves to what the handler returned. Rejects with a `RemoteError` if it threw, or when the timeout passes.
   * @example const quote = await rabbit.convertSendAndReceive('prices', 'quote', cart, { type: Quote });
   */
  abstract convertSendAndReceive<T = unknown>(
    exchange: string,
    routingKey: string,
    payload: unknown,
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
