import { isDeepStrictEqual } from 'node:util';
import { ConversionError } from '../errors.js';
import { Message, type MessageHeaders } from '../message.js';
import { looksCompressed } from './compression.js';

const FORMAT_HEADER = 'springBatchFormat';
const FORMAT = 'lengthHeader4';
const SIZE_HEADER = 'amqp_batchSize';
const LENGTH_BYTES = 4;
/** Four bytes on the wire become a whole message in memory, so the count needs a limit of its own. */
const MAX_ITEMS = 100_000;
/** These differ on every traced send. A batch continues the trace of its first message. */
const TRACE_HEADERS = new Set(['traceparent', 'tracestate']);

const oddItems = new WeakSet<Buffer>();

/** Whether this is the body of an item that looks compressed, where only a whole batch should be. */
export function isOddBatchItem(body: Buffer): boolean {
  return oddItems.has(body);
}

export function isBatch(message: Message): boolean {
  return message.properties.headers[FORMAT_HEADER] === FORMAT;
}

/** A batch has one set of properties, so its items must agree on the ones that say how to read a body. */
export function canShareBatch({ properties: first }: Message, { properties: other }: Message): boolean {
  return (
    first.contentType === other.contentType &&
    first.contentEncoding === other.contentEncoding &&
    sameHeaders(first.headers, other.headers)
  );
}

function sameHeaders(first: MessageHeaders, other: MessageHeaders): boolean {
  for (const name in first) {
    if (first[name] === other[name] || TRACE_HEADERS.has(name)) continue;
    if (!isDeepStrictEqual(first[name], other[name])) return false;
  }
  for (const name in other) if (!(name in first || TRACE_HEADERS.has(name))) return false;
  return true;
}

/** One message in Spring's batch format, with the properties of the first. A lone message stays as it is. */
export function packBatch(messages: readonly Message[]): Message {
  const [first] = messages;
  if (!first || messages.length > MAX_ITEMS) {
    throw new ConversionError(`A batch holds from 1 to ${MAX_ITEMS} messages, not ${messages.length}.`);
  }
  if (messages.length === 1) return first;
  const body = Buffer.allocUnsafe(messages.reduce((size, item) => size + LENGTH_BYTES + item.body.length, 0));
  let offset = 0;
  for (const item of messages) {
    if (!canShareBatch(first, item)) {
      throw new ConversionError('Messages that differ in content type or headers cannot share a batch.');
    }
    offset = body.writeUInt32BE(item.body.length, offset);
    body.set(item.body, offset);
    offset += item.body.length;
  }
  return new Message(
    body,
    first.properties.clone().setHeader(FORMAT_HEADER, FORMAT).setHeader(SIZE_HEADER, messages.length),
  );
}

/** The items of a batch, each with properties of its own. Their bodies are views of the batch's. */
export function unpackBatch({ body, properties }: Message): Message[] {
  const shared = properties.clone().removeHeader(FORMAT_HEADER).removeHeader(SIZE_HEADER);
  return split(body).map((item) => new Message(item, shared.clone()));
}

function split(body: Buffer): Buffer[] {
  const items: Buffer[] = [];
  let offset = 0;
  do {
    const start = offset + LENGTH_BYTES;
    const end = start > body.length ? start : start + body.readUInt32BE(offset);
    if (end > body.length) {
      throw new ConversionError(
        `The batch is cut short: item ${items.length + 1}, at byte ${offset}, runs past its end.`,
      );
    }
    if (items.length === MAX_ITEMS) throw new ConversionError(`The batch holds more than ${MAX_ITEMS} messages.`);
    const item = body.subarray(start, end);
    if (looksCompressed(item)) oddItems.add(item);
    items.push(item);
    offset = end;
  } while (offset < body.length);
  return items;
}
