import type { Arguments } from './declarable.js';
import { AnonymousQueue, Queue, type QueueOptions } from './queue.js';

type Option<Name extends keyof QueueOptions> = NonNullable<QueueOptions[Name]>;

/**
 * Sets the options of `QueueOptions` one by one.
 * @example QueueBuilder.durable('orders').quorum().deadLetterExchange('failed').build()
 */
export class QueueBuilder {
  private constructor(
    private readonly name: string | undefined,
    private readonly options: QueueOptions,
  ) {}

  static durable(name: string): QueueBuilder {
    return new QueueBuilder(name, { durable: true });
  }

  /** Without a name, it builds an `AnonymousQueue`. */
  static nonDurable(name?: string): QueueBuilder {
    return new QueueBuilder(name, { durable: false });
  }

  exclusive(): this {
    return this.set({ exclusive: true });
  }

  autoDelete(): this {
    return this.set({ autoDelete: true });
  }

  quorum(): this {
    return this.set({ quorum: true });
  }

  singleActiveConsumer(): this {
    return this.set({ singleActiveConsumer: true });
  }

  ttl(ttl: number): this {
    return this.set({ ttl });
  }

  expires(expires: number): this {
    return this.set({ expires });
  }

  maxLength(maxLength: number): this {
    return this.set({ maxLength });
  }

  maxLengthBytes(maxLengthBytes: number): this {
    return this.set({ maxLengthBytes });
  }

  maxPriority(maxPriority: number): this {
    return this.set({ maxPriority });
  }

  deliveryLimit(deliveryLimit: number): this {
    return this.set({ deliveryLimit });
  }

  initialGroupSize(initialGroupSize: number): this {
    return this.set({ initialGroupSize });
  }

  consumerTimeout(consumerTimeout: number): this {
    return this.set({ consumerTimeout });
  }

  deadLetterExchange(deadLetterExchange: Option<'deadLetterExchange'>): this {
    return this.set({ deadLetterExchange });
  }

  deadLetterRoutingKey(deadLetterRoutingKey: Option<'deadLetterRoutingKey'>): this {
    return this.set({ deadLetterRoutingKey });
  }

  deadLetterStrategy(deadLetterStrategy: Option<'deadLetterStrategy'>): this {
    return this.set({ deadLetterStrategy });
  }

  overflow(overflow: Option<'overflow'>): this {
    return this.set({ overflow });
  }

  leaderLocator(leaderLocator: Option<'leaderLocator'>): this {
    return this.set({ leaderLocator });
  }

  withArgument(name: string, value: unknown): this {
    return this.withArguments({ [name]: value });
  }

  withArguments(more: Arguments): this {
    return this.set({ arguments: { ...this.options.arguments, ...more } });
  }

  build(): Queue {
    return this.name === undefined ? new AnonymousQueue(this.options) : new Queue(this.name, this.options);
  }

  private set(options: QueueOptions): this {
    Object.assign(this.options, options);
    return this;
  }
}
