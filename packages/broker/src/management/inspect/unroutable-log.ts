import { EXCEPTION_MESSAGE, isParkingQueue, PROBE_KEY_PREFIX } from '#conventions';
import type { Message } from '../../model/message.js';
import type { BrokerModel } from '../../model/model.js';
import type { Origin } from '../../model/routing.js';
import type { PublishEvent } from '../../model/taps.js';
import type { Vhost } from '../../model/vhost.js';

const KEPT = 100;
export const KEPT_BODY = 4096;

export interface Unroutable {
  readonly at: number;
  readonly origin: Origin;
  readonly exchange: string;
  readonly routingKey: string;
  readonly properties: Buffer;
  /** One byte longer than what is shown, to tell whether the cut splits a character. */
  readonly body: Buffer;
  readonly bodySize: number;
}

/** The client finds out by a returned send that it must declare a parking queue, or that it may publish at all. */
function isOwnProbe(message: Message): boolean {
  if (isParkingQueue(message.routingKey)) return message.header(EXCEPTION_MESSAGE) !== undefined;
  return message.bodySize === 0 && message.routingKey.startsWith(PROBE_KEY_PREFIX);
}

/** The latest messages of each vhost that reached no queue. */
export class UnroutableLog {
  private readonly byVhost = new WeakMap<Vhost, Unroutable[]>();

  constructor(private readonly model: BrokerModel) {
    model.taps.unroutable.add((event) => this.record(event));
  }

  newestFirst(vhost: Vhost): Unroutable[] {
    return this.byVhost.get(vhost)?.toReversed() ?? [];
  }

  forget(vhost: Vhost, which: (entry: Unroutable) => boolean): void {
    this.byVhost.set(vhost, this.byVhost.get(vhost)?.filter((entry) => !which(entry)) ?? []);
  }

  private record({ exchange, message, origin }: PublishEvent): void {
    if (exchange.name === '' && isOwnProbe(message)) return;
    let log = this.byVhost.get(exchange.vhost);
    if (!log) {
      log = [];
      this.byVhost.set(exchange.vhost, log);
    }
    if (log.length === KEPT) log.shift();
    // Copies, since the message itself would keep a socket's whole chunk alive.
    log.push({
      at: this.model.turn.now(),
      origin,
      exchange: exchange.name,
      routingKey: message.routingKey,
      properties: Buffer.from(message.propertyBytes),
      body: Buffer.from(message.body.subarray(0, KEPT_BODY + 1)),
      bodySize: message.bodySize,
    });
  }
}
