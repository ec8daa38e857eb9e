import { DEFAULT_DELAY_PREFIX, describeFailure, PARKED_SUFFIX, UNDELIVERED_NOTICES } from '#conventions';
import type { Connection } from '../connection/connection.js';
import { AmqpError } from '../errors.js';
import type { Message } from '../message.js';
import { asSent } from '../parking/arrival.js';
import { withOriginalProperties } from '../parking/copy-record.js';
import type { Parking } from '../parking/parking.js';
import { UNROUTABLE } from '../sending/send-errors.js';

const PARKED = DEFAULT_DELAY_PREFIX + PARKED_SUFFIX;

/** Announces what the bundled broker parks, when one of the application's delayed exchanges cannot route it. */
export class Notices {
  private readonly followed = new WeakMap<Connection, Set<string>>();

  constructor(private readonly parking: Parking) {}

  async follow(connection: Connection, exchange: string): Promise<void> {
    const followed = this.followed.get(connection) ?? new Set();
    if (!connection.keepsUndelivered || followed.has(exchange)) return;
    this.followed.set(connection, followed.add(exchange));
    const options = { noAck: true, arguments: { 'x-exchange': exchange } };
    const channel = await connection.openChannel();
    await channel.consume(UNDELIVERED_NOTICES, options, (notice) => notice && this.announce(notice));
  }

  private announce(notice: Message): void {
    const { exchange, routingKey, error } = describeFailure(notice.properties.headers);
    const message = withOriginalProperties(asSent(notice));
    Object.assign(message.properties, { receivedExchange: exchange, receivedRoutingKey: routingKey });
    this.parking.announceUndelivered({ queue: PARKED, message, error: new AmqpError(UNROUTABLE, error ?? '') });
  }
}
