import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Contract } from '../contract/contract.js';
import type { PayloadType } from '../conversion/index.js';
import type { ListenerOptions } from '../options/types.js';

/** What one parameter of a handler receives. In a batch listener, the first four are arrays. */
export type HandlerParameter =
  | { kind: 'payload' }
  | { kind: 'message' }
  | { kind: 'headers' }
  | { kind: 'header'; name: string }
  | { kind: 'acknowledgment' }
  | { kind: 'signal' };

export interface Handler {
  /** How errors and traces speak of it, such as `PaymentCheck.check`. */
  name: string;
  /** The payload's type; in a batch listener, that of one item. Default: any payload fits, as with `Object`. */
  type?: PayloadType;
  /** A Standard Schema that the payload must pass. Default: none. */
  schema?: StandardSchemaV1;
  /**
   * Takes the messages of this contract, in place of `type`, `schema`, `routingKey` and `isDefault`. It binds nothing.
   * Default: none.
   */
  contract?: Contract;
  /** A topic pattern that the routing key must match. Default: any key. */
  routingKey?: string;
  /** Gets what no other handler takes. Default: false. */
  isDefault?: boolean;
  /**
   * Springhare's own: it takes the messages that name its contract, and has no bearing on any other. Default: false.
   */
  isInternal?: boolean;
  /**
   * It gets JSON as plain values, to convert and validate them by itself. `type` then only chooses it. Default: false.
   */
  takesPlain?: boolean;
  /** Where the result goes when the message has no `replyTo`: `exchange/key` or a queue's name. Default: none. */
  sendTo?: string;
  /** What each parameter of `invoke` receives. Default: the payload alone. */
  parameters?: readonly HandlerParameter[];
  invoke(...values: never[]): unknown;
}

export interface ListenerEndpoint extends ListenerOptions {
  /** The listener's name in logs, errors and health. */
  id: string;
  /** The names of the queues to listen on. */
  queues: readonly string[];
  /** The functions among which each message finds its handler. */
  handlers: readonly Handler[];
}

const PAYLOAD_ONLY: readonly HandlerParameter[] = [{ kind: 'payload' }];

export function parametersOf(handler: Pick<Handler, 'parameters'>): readonly HandlerParameter[] {
  return handler.parameters ?? PAYLOAD_ONLY;
}

export function takes(handler: Handler, kind: HandlerParameter['kind']): boolean {
  return parametersOf(handler).some((parameter) => parameter.kind === kind);
}
