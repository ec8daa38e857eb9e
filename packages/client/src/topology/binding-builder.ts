import { Binding } from './binding.js';
import type { Arguments } from './declarable.js';
import { DirectExchange, Exchange, FanoutExchange, HeadersExchange, TopicExchange } from './exchange.js';
import { Queue } from './queue.js';

type Bind = (routingKey: string, bindingArguments?: Arguments) => Binding;

export class RoutingKeyConfigurer {
  constructor(
    protected readonly bind: Bind,
    private readonly destination: string,
  ) {}

  /** A routing key or, on a topic exchange, a pattern. Custom exchanges may take arguments too. */
  with(routingKey: string, bindingArguments?: Arguments): Binding {
    return this.bind(routingKey, bindingArguments);
  }

  withQueueName(): Binding {
    return this.bind(this.destination);
  }
}

export class HeadersConfigurer {
  constructor(private readonly bind: Bind) {}

  where(header: string): { exists(): Binding; matches(value: unknown): Binding } {
    return {
      exists: (): Binding => this.whereAll(header).exist(),
      matches: (value: unknown): Binding => this.whereAll({ [header]: value }).match(),
    };
  }

  whereAll(values: Arguments): { match(): Binding };
  whereAll(...headers: string[]): { exist(): Binding };
  whereAll(...wanted: [Arguments] | string[]): { match(): Binding; exist(): Binding } {
    return this.matching('all', wanted);
  }

  whereAny(values: Arguments): { match(): Binding };
  whereAny(...headers: string[]): { exist(): Binding };
  whereAny(...wanted: [Arguments] | string[]): { match(): Binding; exist(): Binding } {
    return this.matching('any', wanted);
  }

  private matching(mode: 'all' | 'any', wanted: [Arguments] | string[]): { match(): Binding; exist(): Binding } {
    const values = typeof wanted[0] === 'object' ? wanted[0] : Object.fromEntries(wanted.map((name) => [name, null]));
    // The plain modes skip headers that start with x-, so such a binding would match everything or nothing.
    const withX = Object.keys(values).some((name) => name.startsWith('x-') && name !== 'x-match');
    const build = (): Binding => this.bind('', { 'x-match': withX ? `${mode}-with-x` : mode, ...values });
    return { match: build, exist: build };
  }
}

export class BindingBuilder {
  private constructor(private readonly destination: Queue | Exchange) {}

  /** @example BindingBuilder.bind(queue).to(exchange).with('placed') */
  static bind(destination: Queue | Exchange): BindingBuilder {
    return new BindingBuilder(destination);
  }

  to(exchange: FanoutExchange): Binding;
  to(exchange: HeadersExchange): HeadersConfigurer;
  to(exchange: DirectExchange | TopicExchange | Exchange): RoutingKeyConfigurer;
  to(exchange: Exchange): Binding | HeadersConfigurer | RoutingKeyConfigurer {
    const destination = this.destination.name;
    const destinationType = this.destination instanceof Queue ? 'queue' : 'exchange';
    const bind = (routingKey: string, bindingArguments?: Arguments): Binding =>
      new Binding({ destination, destinationType, exchange: exchange.name, routingKey, arguments: bindingArguments });
    if (exchange instanceof FanoutExchange) return bind('');
    if (exchange instanceof HeadersExchange) return new HeadersConfigurer(bind);
    return new RoutingKeyConfigurer(bind, destination);
  }
}
