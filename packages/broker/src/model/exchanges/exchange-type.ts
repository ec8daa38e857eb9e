import type { BindingDefinition, ExchangeDefinition } from '../definitions.js';
import type { Field, FieldTable } from '../fields.js';
import type { Properties } from '../properties.js';

/** A message as an exchange sees it. Its headers and properties are decoded only if they are read. */
export interface RoutableMessage {
  readonly headers: FieldTable;
  readonly properties: Readonly<Properties>;
  readonly body: Buffer;
  /** One header, found without decoding the others. */
  header(name: string): Field | undefined;
}

/** The routing table of one exchange. */
export interface Router {
  /** Called once for each new binding. Throw to refuse it: the client gets a 406 with the error's message. */
  bind(binding: BindingDefinition): void;
  /** Called with the very object that `bind` was given. */
  unbind(binding: BindingDefinition): void;
  /**
   * Returns the bindings to follow, out of those that `bind` was given. A queue gets one copy however many lead to it.
   * Called once more for each key in the message's `CC` and `BCC` headers.
   */
  route(routingKey: string, message: RoutableMessage): readonly BindingDefinition[];
}

/** A kind of exchange. Pass your own in the `exchangeTypes` option of `Broker.start`. */
export interface ExchangeType {
  /** What clients give as the type when they declare an exchange, such as `x-random`. */
  readonly name: string;
  /** What the HTTP API's overview says of the type. Default: empty. */
  readonly description?: string;
  /** Called for each exchange of this type. Throw to refuse it: the client gets a 406 with the error's message. */
  create(exchange: ExchangeDefinition): Router;
}

export const NO_BINDINGS: readonly BindingDefinition[] = [];
