import { COPY_HEADER, MOVE_PREFIX } from '#conventions';
import { headerNumber, Message, type MessageHeaders, type MessageProperties } from '../message.js';

/** What a copy says of the message whose place it took. A stored format: see docs/internals/copies.md. */
export interface CopyRecord {
  /** The queue that the copy was sent to by name, or moved to. The fields up to `replayed` hold there alone. */
  queue?: string;
  exchange?: string;
  routingKey?: string;
  /** Attempts that have failed. */
  attempts?: number;
  /** How often a handler has put it back. */
  requeues?: number;
  /** Calls that have outlasted the ack timeout. */
  hangs?: number;
  /** Present once it is suspected of ending its process: the deaths that no marker queue could count. */
  strikes?: number;
  /** Its place among the messages of its key, for the process that wrote it. */
  place?: string;
  /** It has been parked and replayed, and so has a clean record. */
  replayed?: boolean;
  /** What the copy could not carry as the original did, since the broker would act on it. */
  expiration?: number;
  userId?: string;
  cc?: unknown;
  delay?: number;
  transient?: boolean;
  /** Its `x-death` header, which RabbitMQ 4 overwrites when it next dead-letters the copy. */
  deaths?: MessageHeaders[];
}

const records = new WeakMap<MessageProperties, CopyRecord>();

const NO_RECORD: Readonly<CopyRecord> = Object.freeze({});

const text = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
const count = (value: unknown): number | undefined => (value === undefined ? undefined : headerNumber(value));

export function tables(value: unknown): MessageHeaders[] {
  return Array.isArray(value) ? value.filter((item) => typeof item === 'object' && item !== null) : [];
}

export function copyRecordOf({ properties }: Message): Readonly<CopyRecord> {
  return records.get(properties) ?? NO_RECORD;
}

export function noteReplayed(properties: MessageProperties): void {
  records.set(properties, { replayed: true });
}

/** The same message, to keep while other code may change the one that was received. */
export function snapshotOf(message: Message): Message {
  const snapshot = new Message(message.body, message.properties.clone());
  records.set(snapshot.properties, copyRecordOf(message));
  return snapshot;
}

/** Takes the record out of a received copy's headers. Anybody may have written it, so no field's type is trusted. */
export function takeCopyRecord(properties: MessageProperties): Readonly<CopyRecord> {
  const given: MessageHeaders = Object(properties.headers[COPY_HEADER]);
  properties.removeHeader(COPY_HEADER);
  const record: CopyRecord = {
    expiration: count(given.expiration),
    userId: text(given.userId),
    cc: given.cc,
    delay: count(given.delay),
    transient: given.transient === true || undefined,
    deaths: given.deaths === undefined ? undefined : tables(given.deaths),
  };
  properties.receivedDelay ??= record.delay;
  const cameStraight =
    properties.receivedRoutingKey === given.queue || properties.receivedExchange?.startsWith(MOVE_PREFIX);
  if (given.queue === properties.consumerQueue && cameStraight) {
    Object.assign(record, { queue: given.queue, exchange: text(given.exchange), routingKey: text(given.routingKey) });
    Object.assign(record, {
      requeues: count(given.requeues),
      hangs: count(given.hangs),
      strikes: count(given.strikes),
      place: text(given.place),
      replayed: given.replayed === true || undefined,
    });
    properties.retryCount = headerNumber(given.attempts);
  }
  records.set(properties, record);
  return record;
}

/**
 * A copy of a received message that the broker will take and route to one place alone. `user` is the sender's login,
 * the only `userId` that the broker accepts from it.
 */
export function copyOf(message: Message, user: string | undefined, more: CopyRecord = {}): Message {
  const properties = message.properties.clone();
  const { receivedUserId, receivedDelay, headers } = properties;
  const { expiration, userId, cc, transient } = copyRecordOf(message);
  const isOwn = receivedUserId === user;
  if (isOwn) properties.userId = receivedUserId;
  const record: CopyRecord = {
    ...{ expiration, transient, delay: receivedDelay },
    ...{ userId: (isOwn ? undefined : receivedUserId) ?? userId, cc: headers.CC ?? cc },
    ...more,
  };
  // The broker would route the copy to these keys as well.
  properties.removeHeader('CC');
  const known = Object.entries(record).filter(([, value]) => value !== undefined);
  if (known.length > 0) properties.setHeader(COPY_HEADER, Object.fromEntries(known));
  return new Message(message.body, properties);
}

/** For a person to read: a parked copy with the properties that it had to leave behind. It must not be sent. */
export function withOriginalProperties(message: Message): Message {
  const { expiration, userId, cc, transient } = copyRecordOf(message);
  const properties = message.properties.clone();
  properties.expiration ??= expiration;
  properties.receivedUserId ??= userId;
  if (transient) properties.persistent = false;
  if (cc !== undefined) properties.headers.CC ??= cc;
  return new Message(message.body, properties);
}
