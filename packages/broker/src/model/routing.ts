import { delayOf, invalidDelay } from './delay/delay-header.js';
import type { Binding, Exchange } from './exchange.js';
import type { Message } from './message.js';
import type { Vhost } from './vhost.js';

export const REPLY_TO = 'amq.rabbitmq.reply-to';

/** Where routing ends: a queue, the waiting room of a delayed exchange, or a direct reply-to consumer. */
export interface Destination {
  readonly kind: 'queue' | 'delay' | 'reply';
  readonly name: string;
  /** The last route that reached it, which is how it gets only one copy. */
  routeStamp: number;
  /** Returns false if it refuses the message. */
  enqueue(message: Message): boolean;
}

/** How a message came to an exchange. */
export type Origin = 'publish' | 'dead-letter' | 'delay';

/** One exchange on a message's way. */
export interface Hop {
  readonly exchange: Exchange;
  /** The bindings that matched. The default exchange has none. */
  readonly bindings: readonly Binding[];
  /** The alternate exchange that was turned to, since no binding matched. It may not exist. */
  readonly alternate: string | undefined;
  /** Whether the message would wait here. Its later hops are those that it would take now. */
  readonly delayed: boolean;
}

/** As in RabbitMQ, a reply counts as routed even when its consumer has gone. */
const GONE_REPLY_CONSUMER: Destination = { kind: 'reply', name: REPLY_TO, routeStamp: 0, enqueue: () => true };

let stamp = 0;

/** Finds where a message goes in one vhost, through exchange-to-exchange bindings and alternate exchanges. */
export class Routing {
  /** Most routes end in one place, and need no list until they are done. */
  private firstFound: Destination | undefined = undefined;
  private allFound: Destination[] | undefined = undefined;
  private readonly onward: Exchange[] = [];

  constructor(private readonly vhost: Vhost) {}

  route(first: Exchange, message: Message, origin: Origin): Destination[] {
    return this.walk(first, message, origin, undefined);
  }

  /** The way that a message would take, with nothing counted, tapped or delivered. */
  trace(first: Exchange, message: Message): { hops: Hop[]; destinations: Destination[] } {
    const hops: Hop[] = [];
    return { hops, destinations: this.walk(first, message, 'publish', hops) };
  }

  private walk(first: Exchange, message: Message, origin: Origin, hops: Hop[] | undefined): Destination[] {
    const { onward } = this;
    this.firstFound = this.allFound = undefined;
    if (onward.length > 0) onward.length = 0;
    first.routeStamp = ++stamp;
    for (let exchange: Exchange | undefined = first; exchange; exchange = onward.pop()) {
      const delay = exchange.delays ? delayOf(message) : 0;
      if (origin === 'publish' && Number.isNaN(delay)) throw invalidDelay(message);
      if (!hops && (origin !== 'delay' || exchange !== first)) {
        exchange.publishIn++;
        if (exchange.taps.size > 0) for (const tap of exchange.taps) tap(message);
      }
      if (delay > 0 && !hops) {
        this.reach(exchange.delays);
        continue;
      }
      const matched: Binding[] | undefined = hops && [];
      let count = this.follow(exchange, message.routingKey, message, matched);
      for (const key of message.extraKeys) count += this.follow(exchange, key, message, matched);
      const alternate = count === 0 ? exchange.alternate : undefined;
      if (alternate !== undefined) this.pass(this.vhost.exchanges.get(alternate));
      if (hops) hops.push({ exchange, bindings: [...new Set(matched)], alternate, delayed: delay > 0 });
      else exchange.publishOut += count;
    }
    return this.allFound ?? (this.firstFound ? [this.firstFound] : []);
  }

  /** Returns how many ways out the key has. */
  private follow(exchange: Exchange, key: string, message: Message, matched: Binding[] | undefined): number {
    if (exchange.name === '') {
      const destination = this.vhost.queues.get(key) ?? this.replyConsumer(key);
      this.reach(destination);
      return destination ? 1 : 0;
    }
    const bindings = exchange.router.route(key, message) as readonly Binding[];
    for (let index = 0; index < bindings.length; index++) {
      const binding = bindings[index] as Binding;
      if (binding.to.kind === 'queue') this.reach(binding.to);
      else this.pass(binding.to);
      matched?.push(binding);
    }
    return bindings.length;
  }

  private replyConsumer(key: string): Destination | undefined {
    return this.vhost.replyConsumers.get(key) ?? (key.startsWith(`${REPLY_TO}.`) ? GONE_REPLY_CONSUMER : undefined);
  }

  private reach(destination: Destination | undefined): void {
    if (!destination || destination.routeStamp === stamp) return;
    destination.routeStamp = stamp;
    if (!this.firstFound) this.firstFound = destination;
    else if (this.allFound) this.allFound.push(destination);
    else this.allFound = [this.firstFound, destination];
  }

  private pass(exchange: Exchange | undefined): void {
    if (!exchange || exchange.routeStamp === stamp) return;
    exchange.routeStamp = stamp;
    this.onward.push(exchange);
  }
}
