import type { Message as RawMessage, MessageProperties as RawProperties } from 'amqplib';
import { isDate } from '#conventions';
import { requireWholeText } from '../conversion/whole-text.js';
import { AmqpError } from '../errors.js';
import { keepWireForm, Message, type MessageHeaders, MessageProperties, type WireForm } from '../message.js';
import { MAX_NAME_BYTES } from '../topology/declarable.js';
import { type PublishFields, wireFormIn } from './amqplib-internals.js';
import { isRounded, restoreLongs, splitProperties, toHeaderFrame } from './header-frame.js';

/** One `basic.publish`. */
export interface Publication {
  readonly exchange: string;
  readonly routingKey: string;
  readonly message: Message;
  readonly mandatory: boolean;
}

/** amqplib's key for a value with an explicit AMQP type. */
const TYPE_TAG = '!';
const MAX_HEADER_DEPTH = 32;

function invalid(message: string): AmqpError {
  return new AmqpError('INVALID_MESSAGE', message);
}

/** amqplib would write a small integer as a byte, which Java cannot cast to Integer and the delay plugin ignores. */
function toField(value: unknown, name: string, depth: number): unknown {
  if (typeof value === 'string' || typeof value === 'boolean' || value === null || value === undefined) return value;
  if (typeof value === 'number') return (value | 0) === value ? { [TYPE_TAG]: 'int', value } : value;
  if (typeof value === 'bigint' && BigInt.asIntN(64, value) === value) return { [TYPE_TAG]: 'long', value };
  if (isDate(value) && value.getTime() >= 0) return { [TYPE_TAG]: 'timestamp', value: toSeconds(value) };
  if (value instanceof Uint8Array) return Buffer.from(value.buffer, value.byteOffset, value.length);
  if (depth >= MAX_HEADER_DEPTH) throw invalid(`The header ${name} is nested over ${MAX_HEADER_DEPTH} deep.`);
  if (Array.isArray(value)) return value.map((item) => toField(item ?? null, name, depth + 1));
  if (Object.prototype.toString.call(value) !== '[object Object]') {
    throw invalid(`The header ${name} holds a value that AMQP has no type for. Send it as text.`);
  }
  if (Object.hasOwn(value, TYPE_TAG))
    return withDigits(value as MessageHeaders, (digits) => (digits < 0 ? digits + 2 ** 32 : digits));
  const table: MessageHeaders = { ...value };
  for (const key of Object.keys(table))
    if (typeof table[key] !== 'string') table[key] = toField(table[key], name, depth + 1);
  return table;
}

export function toTable(values: Readonly<MessageHeaders>): MessageHeaders {
  let table: MessageHeaders = values;
  for (const name in values) {
    const value = values[name];
    if (typeof value === 'string') continue;
    if (table === values) table = { ...values };
    table[name] = toField(value, name, 0);
  }
  return table;
}

/** Java, Go and Python take the digits of a decimal as signed, and amqplib as unsigned. */
function withDigits(tagged: MessageHeaders, change: (digits: number) => number): MessageHeaders {
  const decimal = tagged.value as { digits?: unknown } | null | undefined;
  if (tagged[TYPE_TAG] !== 'decimal' || typeof decimal?.digits !== 'number') return tagged;
  return { ...tagged, value: { ...decimal, digits: change(decimal.digits) } };
}

/** Returns whether it has met a number that amqplib may have rounded. */
function reviveValues(container: Record<string, unknown>, depth: number): boolean {
  let hasRounded = false;
  for (const name in container) {
    const value = container[name] as Record<string, unknown> | null;
    if (typeof value !== 'object' || value === null || Buffer.isBuffer(value)) hasRounded ||= isRounded(value);
    else if (value[TYPE_TAG] === 'timestamp') {
      container[name] = fromSeconds(value.value as number) ?? value;
      hasRounded ||= isRounded(value.value);
    } else if (value[TYPE_TAG] === 'decimal') container[name] = withDigits(value, (digits) => digits | 0);
    else if (depth < MAX_HEADER_DEPTH && !(TYPE_TAG in value) && reviveValues(value, depth + 1)) hasRounded = true;
  }
  return hasRounded;
}

const toSeconds = (date: Date): number => Math.floor(date.getTime() / 1000);

function fromSeconds(seconds: number): Date | undefined {
  const date = new Date(seconds * 1000);
  return Number.isNaN(date.getTime()) ? undefined : date;
}

function wholeNumber(name: string, value: number | undefined, most: number): number | undefined {
  if (value === undefined || (Number.isInteger(value) && value >= 0 && value <= most)) return value;
  throw invalid(`A message's ${name} must be a whole number from 0 to ${most}, not ${String(value)}.`);
}

/** A returned message or a reply is known by such a text, so it must come back as it went. */
function shortText(name: string, text: string | undefined): string | undefined {
  if (typeof text !== 'string') return text;
  requireWholeText(name, text);
  const bytes = 3 * text.length > MAX_NAME_BYTES ? Buffer.byteLength(text) : 0;
  if (bytes > MAX_NAME_BYTES)
    throw invalid(`${name} takes ${bytes} bytes in UTF-8, and the limit is ${MAX_NAME_BYTES}.`);
  return text;
}

export function toFields({ exchange, routingKey, mandatory, message: { properties } }: Publication): PublishFields {
  const { expiration, timestamp } = properties;
  return {
    ticket: 0,
    exchange,
    routingKey: shortText('The routingKey', routingKey),
    mandatory,
    immediate: false,
    contentType: properties.contentType,
    contentEncoding: properties.contentEncoding,
    headers: toTable(properties.headers),
    deliveryMode: properties.persistent === false ? 1 : 2,
    priority: wholeNumber('priority', properties.priority, 255),
    correlationId: shortText('The correlationId', properties.correlationId),
    replyTo: properties.replyTo,
    expiration:
      expiration === undefined ? undefined : String(wholeNumber('expiration', +expiration, Number.MAX_SAFE_INTEGER)),
    messageId: shortText('The messageId', properties.messageId),
    timestamp: timestamp === undefined ? undefined : toSeconds(new Date(timestamp)),
    type: properties.type,
    userId: properties.userId,
    appId: properties.appId,
    clusterId: undefined,
  };
}

export function toProperties(raw: RawProperties, wireForm: WireForm): MessageProperties {
  const properties = new MessageProperties();
  properties.contentType = raw.contentType;
  properties.contentEncoding = raw.contentEncoding;
  if (raw.headers) {
    if (reviveValues(raw.headers, 0))
      restoreLongs(splitProperties(toHeaderFrame(wireForm)).headers as Buffer, raw.headers, MAX_HEADER_DEPTH);
    properties.headers = raw.headers;
  }
  if (raw.deliveryMode !== undefined) properties.persistent = raw.deliveryMode === 2;
  properties.priority = raw.priority;
  properties.correlationId = raw.correlationId;
  properties.replyTo = raw.replyTo;
  if (raw.expiration !== undefined) properties.expiration = Number(raw.expiration);
  properties.messageId = raw.messageId;
  if (raw.timestamp !== undefined) properties.timestamp = fromSeconds(raw.timestamp);
  properties.type = raw.type;
  properties.appId = raw.appId;
  properties.receivedUserId = raw.userId;
  return properties;
}

export function toMessage({ content, fields, properties: raw }: RawMessage, queue: string): Message {
  const wireForm = wireFormIn(raw);
  const properties = toProperties(raw, wireForm);
  keepWireForm(properties, wireForm);
  properties.receivedExchange = fields.exchange;
  properties.receivedRoutingKey = fields.routingKey;
  properties.redelivered = fields.redelivered;
  properties.deliveryTag = fields.deliveryTag;
  properties.consumerQueue = queue;
  return new Message(content, properties);
}
