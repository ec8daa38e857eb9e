import {
  COPY_HEADER,
  EXCEPTION_MESSAGE,
  EXCEPTION_STACKTRACE,
  ORIGINAL_EXCHANGE,
  ORIGINAL_QUEUE,
  ORIGINAL_ROUTING_KEY,
  PARKED_AT,
  UNDELIVERED_HEADER,
} from '#conventions';
import { type Field, longField } from '../fields.js';
import type { Message } from '../message.js';
import { EntryFilter } from '../wire/entry-filter.js';
import { writeField, writeText } from '../wire/table.js';
import { TableCursor } from '../wire/table-cursor.js';
import { Writer } from '../wire/writer.js';
import { DELAY_HEADER, delayOf } from './delay-header.js';

const TRUE: Field = { type: 'bool', value: true };
const KEPT = new EntryFilter([
  DELAY_HEADER,
  ORIGINAL_QUEUE,
  EXCEPTION_STACKTRACE,
  COPY_HEADER,
  EXCEPTION_MESSAGE,
  ORIGINAL_EXCHANGE,
  ORIGINAL_ROUTING_KEY,
  PARKED_AT,
  UNDELIVERED_HEADER,
]);

const cursor = new TableCursor();

/** The headers that say why a message is parked. They are encoded once for a run of messages that are parked alike. */
class Explanation {
  readonly bytes: Buffer;

  constructor(
    readonly exchange: string,
    readonly routingKey: string,
    readonly reason: string,
    readonly at: number,
  ) {
    const writer = new Writer(512);
    writeText(writer.shortString(EXCEPTION_MESSAGE), reason);
    writeText(writer.shortString(ORIGINAL_EXCHANGE), exchange);
    writeText(writer.shortString(ORIGINAL_ROUTING_KEY), routingKey);
    writeField(writer.shortString(UNDELIVERED_HEADER), TRUE);
    writeField(writer.shortString(PARKED_AT), longField(Math.floor(at)));
    this.bytes = writer.finish();
  }
}

let latest = new Explanation('', '', '', 0);

/** The message as it waits in the parking queue: it cannot expire, survives a restart, and says why it is there. */
export function undeliveredCopy(
  message: Message,
  exchange: string,
  reason: string,
  parkingQueue: string,
  at: number,
): Message {
  const { routingKey } = message;
  if (
    latest.exchange !== exchange ||
    latest.routingKey !== routingKey ||
    latest.reason !== reason ||
    latest.at !== at
  ) {
    latest = new Explanation(exchange, routingKey, reason, at);
  }
  const writeHeaders = (writer: Writer): void => {
    KEPT.copy(message.openHeaders(cursor), writer);
    writeField(writer.shortString(COPY_HEADER), copyRecord(message));
    writer.whole(latest.bytes);
  };
  const copy = message.rewritten(writeHeaders, false, '', parkingQueue, true);
  if (copy.extraKeys.length > 0) copy.extraKeys = [];
  return copy;
}

/** What the copy cannot carry as the original did, added to what the client has noted there. */
function copyRecord(message: Message): Field {
  const earlier = message.header(COPY_HEADER);
  const record = new Map(earlier?.type === 'table' ? earlier.value : []).set('delay', longField(delayOf(message)));
  if (message.ttl < Infinity) record.set('expiration', longField(message.ttl));
  if (!message.persistent) record.set('transient', TRUE);
  return { type: 'table', value: record };
}
