import { randomUUID } from 'node:crypto';
import type { Order } from '../../shared/order.js';
import type { Place } from '../../shared/queue.js';

export const PREFETCH = 250;

export interface Settings extends Place {
  /** Turns Nagle's algorithm off in a library that leaves it on. */
  noDelay?: boolean;
  /** Whether a handler gets class instances or plain JSON. */
  typed?: boolean;
  batching?: boolean;
  /** Whether a Nest guard runs before the handler. */
  guarded?: boolean;
  /** For Springhare's `checked` driver: what checks an order, whether a contract names that, and the keys to order by. */
  check?: { by: 'class' | 'schema'; contract?: boolean; keys?: number };
}

export interface Receipt {
  id: number;
}

export interface Closable {
  close(): Promise<unknown>;
}

export interface Sender extends Closable {
  /** Resolves when the broker has confirmed the message. */
  send(order: Order): Promise<unknown>;
  request(order: Order): Promise<Receipt>;
}

/** One library, used as its manual says. Listeners acknowledge each message after its handler. */
export interface Driver {
  listen(settings: Settings, handle: (order: Order) => void): Promise<Closable>;
  answer(settings: Settings, handle: (order: Order) => Receipt): Promise<Closable>;
  connect(settings: Settings): Promise<Sender>;
  /** The JSON that the library's listener expects, if it is more than the order. */
  wrap?(order: Order): unknown;
}

export interface Guarantees {
  persistent: boolean;
  mandatory: true;
  messageId: string;
  contentType: string;
}

/** What Springhare does by default, and so what every peer is asked for. */
export function guarantees(kind: 'send' | 'request' = 'send'): Guarantees {
  return { persistent: kind === 'send', mandatory: true, messageId: randomUUID(), contentType: 'application/json' };
}
