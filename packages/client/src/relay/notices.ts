import { DEFAULT_DELAY_PREFIX, describeFailure, PARKED_SUFFIX, UNDELIVERED_NOTICES } from '#conventions';
import type { Channel } from '../connection/channel.js';
import type { Connection } from '../connection/connection.js';
import { AmqpError } from '../errors.js';
import type { Message } from '../message.js';
import { asSent } from '../parking/arrival.js';
import { withOriginalProperties } from '../parking/copy-record.js';
import type { Parking } from '../parking/parking.js';
import { UNROUTABLE } from '../sending/send-errors.js';
import { ignore } from '../support/async.js';

const PARKED = DEFAULT_DELAY_PREFIX + PARKED_SUFFIX;

/** Announces what the bundled broker parks, when one of the application's delayed exchanges cannot route it. */
export class Notices {
  private connection: Connection | undefined;
  private channel: Channel | undefined;
  /** Consumer tags, by exchange. */
  private readonly followed = new Map<string, string>();
  private lastChange: Promise<void> = Promise.resolve();

  constructor(private readonly parking: Parking) {}

  /** Follows these exchanges, and no others. The broker parks what it must whether or not this succeeds. */
  follow(connection: Connection, exchanges: readonly string[]): Promise<void> {
    if (connection.keepsUndelivered) {
      this.lastChange = this.lastChange.then(() => this.change(connection, new Set(exchanges))).catch(ignore);
    }
    return this.lastChange;
  }

  private async change(connection: Connection, exchanges: ReadonlySet<string>): Promise<void> {
    if (exchanges.size === 0) return;
    if (this.connection !== connection || !this.channel?.open) {
      this.followed.clear();
      this.channel = await connection.openChannel();
      this.connection = connection;
    }
    const { channel, followed } = this;
    for (const [exchange, tag] of followed) {
      if (!exchanges.has(exchange)) await channel.cancel(tag).then(() => followed.delete(exchange));
    }
    for (const exchange of exchanges) {
      if (followed.has(exchange)) continue;
      const options = { noAck: true, arguments: { 'x-exchange': exchange } };
      followed.set(exchange, await channel.consume(UNDELIVERED_NOTICES, options, (it) => it && this.announce(it)));
    }
  }

  private announce(notice: Message): void {
    const { exchange, routingKey, error } = describeFailure(notice.properties.headers);
    const message = withOriginalProperties(asSent(notice));
    Object.assign(message.properties, { receivedExchange: exchange, receivedRoutingKey: routingKey });
    this.parking.announceUndelivered({ queue: PARKED, message, error: new AmqpError(UNROUTABLE, error ?? '') });
  }
}
