import type { Exchange } from './exchange.js';
import type { Message } from './message.js';
import type { Destination, Origin } from './routing.js';
import type { PublishResult } from './vhost.js';

/** A message that came to an exchange, and where it went. */
export interface PublishEvent {
  readonly exchange: Exchange;
  readonly message: Message;
  readonly destinations: readonly Destination[];
  readonly origin: Origin;
  readonly result: PublishResult;
}

/** A tap must not call back into the model. One that keeps the message keeps the socket's chunk that it lies in. */
export type Tap = (event: PublishEvent) => void;

/** Listeners on what passes through a broker. An empty set costs nothing. */
export class Taps {
  readonly all = new Set<Tap>();
  readonly unroutable = new Set<Tap>();

  published(
    exchange: Exchange,
    message: Message,
    destinations: readonly Destination[],
    origin: Origin,
    result: PublishResult,
  ): void {
    const unroutable = result === 'unroutable' && this.unroutable.size > 0;
    if (!unroutable && this.all.size === 0) return;
    const event = { exchange, message, destinations, origin, result };
    for (const tap of this.all) tap(event);
    if (unroutable) for (const tap of this.unroutable) tap(event);
  }
}
