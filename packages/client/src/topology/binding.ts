import { type Arguments, checkName } from './declarable.js';

export type DestinationType = 'queue' | 'exchange';

export interface BindingOptions {
  /** The name of the queue or exchange that gets the messages. */
  destination: string;
  /** Whether `destination` is a queue or an exchange. Default: `queue`. */
  destinationType?: DestinationType;
  /** The name of the exchange that they come from. */
  exchange: string;
  /** The key, or on a topic exchange the pattern, that a message must match. Default: empty. */
  routingKey?: string;
  /** For a headers exchange: the headers to match, and `x-match`. Default: none. */
  arguments?: Arguments;
}

export class Binding {
  readonly destination: string;
  readonly destinationType: DestinationType;
  readonly exchange: string;
  readonly routingKey: string;
  readonly arguments: Readonly<Arguments>;

  constructor(options: BindingOptions) {
    this.destination = options.destination;
    this.destinationType = options.destinationType ?? 'queue';
    this.exchange = options.exchange;
    this.routingKey = options.routingKey ?? '';
    this.arguments = { ...options.arguments };
    checkName("binding's destination", this.destination);
    checkName("binding's exchange", this.exchange);
    checkName('routing key', this.routingKey);
  }
}
