import { invalidOption, refuseUnknownKeys } from '../options/resolve.js';
import { type Arguments, checkName } from './declarable.js';

export interface ExchangeOptions {
  /** Survives a restart of the broker. Default: true. */
  durable?: boolean;
  /** Goes when its last binding does. Default: false. */
  autoDelete?: boolean;
  /** Takes messages from other exchanges only. Default: false. */
  internal?: boolean;
  /** Declared as `x-delayed-message` where the broker has that type. Delays work without it too. Default: false. */
  delayed?: boolean;
  /** Gets the messages that match no binding. Default: none. */
  alternateExchange?: string | Exchange;
  /** Any other arguments of the declaration. Default: none. */
  arguments?: Arguments;
}

export const DELAYED_TYPE = 'x-delayed-message';
export const DELAYED_TYPE_ARGUMENT = 'x-delayed-type';

const OPTION_NAMES = ['durable', 'autoDelete', 'internal', 'delayed', 'alternateExchange', 'arguments'];

export abstract class Exchange<Type extends string = string> {
  readonly name: string;
  /** How it routes. A delayed exchange has its inner type here. */
  readonly type: Type;
  readonly durable: boolean;
  readonly autoDelete: boolean;
  readonly internal: boolean;
  readonly delayed: boolean;
  readonly arguments: Readonly<Arguments>;

  protected constructor(name: string, type: Type, options: ExchangeOptions) {
    checkName('exchange', name);
    if (typeof options !== 'object') throw invalidOption(`Exchange ${name}: pass options, like { durable: true }.`);
    refuseUnknownKeys(options, OPTION_NAMES, `Exchange ${name}: `);
    const { [DELAYED_TYPE_ARGUMENT]: innerType, ...all } = options.arguments ?? {};
    if (type === DELAYED_TYPE && typeof innerType !== 'string') {
      throw invalidOption(`Exchange ${name}: ${DELAYED_TYPE} needs the argument ${DELAYED_TYPE_ARGUMENT}.`);
    }
    const alternate = options.alternateExchange;
    if (alternate !== undefined) all['alternate-exchange'] = typeof alternate === 'string' ? alternate : alternate.name;
    this.name = name;
    this.type = type === DELAYED_TYPE ? (innerType as Type) : type;
    this.delayed = type === DELAYED_TYPE || (options.delayed ?? false);
    this.durable = options.durable ?? true;
    this.autoDelete = options.autoDelete ?? false;
    this.internal = options.internal ?? false;
    this.arguments = all;
  }
}

export class DirectExchange extends Exchange<'direct'> {
  constructor(name: string, options: ExchangeOptions = {}) {
    super(name, 'direct', options);
  }
}

export class FanoutExchange extends Exchange<'fanout'> {
  constructor(name: string, options: ExchangeOptions = {}) {
    super(name, 'fanout', options);
  }
}

export class TopicExchange extends Exchange<'topic'> {
  constructor(name: string, options: ExchangeOptions = {}) {
    super(name, 'topic', options);
  }
}

export class HeadersExchange extends Exchange<'headers'> {
  constructor(name: string, options: ExchangeOptions = {}) {
    super(name, 'headers', options);
  }
}

/** An exchange of a plug-in's type, such as `x-consistent-hash`. */
export class CustomExchange extends Exchange {
  constructor(name: string, type: string, options: ExchangeOptions = {}) {
    super(name, type, options);
  }
}
