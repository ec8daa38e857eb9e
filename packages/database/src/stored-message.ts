import { randomUUID } from 'node:crypto';
import {
  AmqpError,
  type Compression,
  CustomExchange,
  type Exchange,
  type ExchangeOptions,
  type HeldSend,
  keepWireForm,
  Message,
  type MessageProperties,
  type Publication,
  readDelay,
  removeReturnCounts,
  toFields,
  wireFormOf,
} from '#client';
import { checkHeaders } from './header-check.js';
import { fromStored, toStored } from './stored-value.js';

const LONGEST_NAME = 255;
/** RabbitMQ's own ceiling is higher, but its default is far lower. */
const LARGEST_BODY = 128 * 2 ** 20;

const TEXTS = [
  'contentType',
  'contentEncoding',
  'correlationId',
  'replyTo',
  'messageId',
  'type',
  'userId',
  'appId',
] as const;
const PROPERTIES = [...TEXTS, 'headers', 'persistent', 'priority', 'expiration', 'timestamp'] as const;

/** All of a message but its address and body. A stored format: see docs/internals/database.md. */
interface Envelope {
  properties: Partial<MessageProperties>;
  mandatory: boolean;
  compression?: Compression;
  /** The exchange of its contract. */
  needs?: string | (ExchangeOptions & { type: string });
  /** Of a message that was received and is sent on: its properties as they arrived. */
  wireForm?: string;
}

const ENVELOPE: readonly (keyof Envelope)[] = ['properties', 'mandatory', 'compression', 'needs', 'wireForm'];

/** The columns that the outbox and the schedules share. */
export interface MessageRow<Body = Buffer> {
  readonly connection: string;
  readonly exchange: string;
  readonly routing_key: string;
  readonly envelope: string;
  readonly body: Body;
}

export const MESSAGE_COLUMNS = 'connection, exchange, routing_key, envelope, body';

export interface StoredMessage extends Publication {
  readonly compression: Compression | undefined;
  readonly needs: string | Exchange | undefined;
}

function refuse(why: string): never {
  throw new AmqpError('INVALID_MESSAGE', why);
}

function checkText(name: string, text: unknown): void {
  if (text === undefined || (typeof text === 'string' && Buffer.byteLength(text) <= LONGEST_NAME)) return;
  refuse(`A message's ${name} must be text of up to ${LONGEST_NAME} bytes.`);
}

/** Mistakes in the address and the properties are refused now, while the sender can still hear of them. */
function check(publication: Publication): void {
  const { exchange, routingKey, message } = publication;
  const { properties, body } = message;
  checkText('exchange', exchange);
  checkText('routing key', routingKey);
  for (const name of TEXTS) checkText(name, properties[name]);
  if ((exchange + routingKey).includes('\0')) refuse('PostgreSQL cannot store an exchange or a key with a zero byte.');
  if (body.length > LARGEST_BODY) refuse(`A body of ${body.length} bytes is over the outbox's limit of 128 MiB.`);
  const { headers } = toFields(publication);
  // Those that a forwarded message came with keep their bytes, and only the broker limits them.
  if (!wireFormOf(properties)) checkHeaders(headers as MessageProperties['headers']);
}

function defined<Values extends object>(values: Values, names: readonly (keyof Values)[]): Partial<Values> {
  const picked: Partial<Values> = {};
  for (const name of names) if (values[name] !== undefined) picked[name] = values[name];
  return picked;
}

function describe(exchange: string | Exchange | undefined): Envelope['needs'] {
  if (typeof exchange !== 'object') return exchange;
  const { name: _name, ...options } = exchange;
  return options;
}

/** Gives the message an id if it has none. The body is in base64, which every library passes on unchanged. */
export function toRow({ publication, compression }: HeldSend, connection: string): MessageRow<string> {
  const { exchange, routingKey, message, mandatory, needs } = publication;
  message.properties.messageId ??= randomUUID();
  removeReturnCounts(message.properties);
  check(publication);
  // Delayed messages take another way, on which this one would lose its place.
  if (message.properties.delay !== undefined && readDelay(message.properties.delay) <= 0)
    message.properties.delay = undefined;
  const properties = defined(message.properties, PROPERTIES);
  const wireForm = wireFormOf(message.properties);
  const envelope: Envelope = { properties, mandatory, compression, needs: describe(needs), wireForm };
  const body = message.body.toString('base64');
  return {
    connection,
    exchange,
    routing_key: routingKey,
    envelope: toStored(defined(envelope, ENVELOPE), 'The message'),
    body,
  };
}

export function fromRow({ exchange, routing_key: routingKey, envelope, body }: MessageRow): StoredMessage {
  const { properties, mandatory, compression, needs, wireForm } = fromStored(envelope) as Envelope;
  const message = new Message(body, properties);
  keepWireForm(message.properties, wireForm);
  const revive = ({ type, ...options }: Exclude<Envelope['needs'] & object, string>): Exchange =>
    new CustomExchange(exchange, type, options);
  return {
    exchange,
    routingKey,
    message,
    mandatory,
    compression,
    needs: typeof needs === 'object' ? revive(needs) : needs,
  };
}
