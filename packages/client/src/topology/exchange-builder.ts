import type { Arguments } from './declarable.js';
import {
  CustomExchange,
  DirectExchange,
  type Exchange,
  type ExchangeOptions,
  FanoutExchange,
  HeadersExchange,
  TopicExchange,
} from './exchange.js';

/**
 * Sets the options of `ExchangeOptions` one by one.
 * @example ExchangeBuilder.topicExchange('events').delayed().build()
 */
export class ExchangeBuilder<Built extends Exchange> {
  private readonly options: ExchangeOptions = {};

  private constructor(private readonly create: (options: ExchangeOptions) => Built) {}

  static directExchange(name: string): ExchangeBuilder<DirectExchange> {
    return new ExchangeBuilder((options) => new DirectExchange(name, options));
  }

  static fanoutExchange(name: string): ExchangeBuilder<FanoutExchange> {
    return new ExchangeBuilder((options) => new FanoutExchange(name, options));
  }

  static topicExchange(name: string): ExchangeBuilder<TopicExchange> {
    return new ExchangeBuilder((options) => new TopicExchange(name, options));
  }

  static headersExchange(name: string): ExchangeBuilder<HeadersExchange> {
    return new ExchangeBuilder((options) => new HeadersExchange(name, options));
  }

  static customExchange(name: string, type: string): ExchangeBuilder<CustomExchange> {
    return new ExchangeBuilder((options) => new CustomExchange(name, type, options));
  }

  durable(durable: boolean = true): this {
    return this.set({ durable });
  }

  autoDelete(): this {
    return this.set({ autoDelete: true });
  }

  internal(): this {
    return this.set({ internal: true });
  }

  delayed(): this {
    return this.set({ delayed: true });
  }

  alternate(alternateExchange: string | Exchange): this {
    return this.set({ alternateExchange });
  }

  withArgument(name: string, value: unknown): this {
    return this.withArguments({ [name]: value });
  }

  withArguments(more: Arguments): this {
    return this.set({ arguments: { ...this.options.arguments, ...more } });
  }

  build(): Built {
    return this.create(this.options);
  }

  private set(options: ExchangeOptions): this {
    Object.assign(this.options, options);
    return this;
  }
}
