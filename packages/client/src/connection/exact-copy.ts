import type { Channel as RawChannel } from 'amqplib';
import { Message, type MessageHeaders, MessageProperties, type WireForm } from '../message.js';
import { decodeProperties, encodePublish, sendFrames } from './amqplib-internals.js';
import { joinProperties, joinTable, splitProperties, splitTable, toHeaderFrame } from './header-frame.js';
import { type Publication, toFields, toProperties } from './wire.js';

/** Those with one name in `MessageProperties` and on the wire. The sender's `userId` is never passed on. */
const PLAIN_PROPERTIES = [
  'contentType',
  'contentEncoding',
  'priority',
  'correlationId',
  'replyTo',
  'expiration',
  'messageId',
  'timestamp',
  'type',
  'appId',
] as const;

const isContainer = (value: unknown): value is MessageHeaders => typeof value === 'object' && value !== null;

/** Without recursion, since another sender's header may be nested deeper than the stack allows. */
function isUnchanged(arrived: unknown, present: unknown): boolean {
  if (!isContainer(arrived)) return Object.is(arrived, present);
  const pairs: [unknown, unknown][] = [[arrived, present]];
  for (const [before, now] of pairs) {
    if (Object.is(before, now)) continue;
    if (!isContainer(before) || !isContainer(now)) return false;
    if (Object.getPrototypeOf(before) !== Object.getPrototypeOf(now)) return false;
    if (before instanceof Date) pairs.push([Number(before), Number(now)]);
    else if (Buffer.isBuffer(before)) pairs.push([before.equals(now as unknown as Buffer), true]);
    else {
      const names = Object.keys(before);
      if (names.length !== Object.keys(now).length) return false;
      if (Array.isArray(before)) pairs.push([before.length, now.length]);
      for (const name of names) pairs.push([before[name], now[name]]);
    }
  }
  return true;
}

/**
 * Publishes a message whose properties came from the broker as `wireForm`. What the application has changed is
 * encoded as for any message, and the rest keeps its bytes. Returns false once the write buffer is full.
 */
export function sendCopy(channel: RawChannel, publication: Publication, wireForm: WireForm): boolean {
  const headerFrame = toHeaderFrame(wireForm);
  const { body, properties: present } = publication.message;
  // Decoded anew, since the application may have changed a nested value in place.
  const arrived = toProperties(decodeProperties(channel, headerFrame), wireForm);
  const isKept = (name: string): boolean =>
    Object.hasOwn(arrived.headers, name) && isUnchanged(arrived.headers[name], present.headers[name]);

  const changes = new MessageProperties();
  changes.persistent = present.persistent;
  changes.userId = present.userId;
  changes.headers = Object.fromEntries(Object.entries(present.headers).filter(([name]) => !isKept(name)));
  const kept = PLAIN_PROPERTIES.filter((name) => isUnchanged(arrived[name], present[name]));
  for (const name of PLAIN_PROPERTIES) if (!kept.includes(name)) Reflect.set(changes, name, present[name]);
  const { method, header } = encodePublish(channel, toFields({ ...publication, message: new Message(body, changes) }));

  const original = splitProperties(headerFrame);
  const copy = splitProperties(header);
  for (const name of kept) copy[name] = original[name];
  copy.clusterId = original.clusterId;
  if (arrived.persistent === present.persistent) copy.deliveryMode = original.deliveryMode ?? copy.deliveryMode;
  const isStillThere = (name: string): boolean =>
    Object.hasOwn(present.headers, name) && !Object.hasOwn(changes.headers, name);
  const headers = [
    ...splitTable(original.headers).filter(({ name }) => isStillThere(name)),
    ...splitTable(copy.headers),
  ];
  copy.headers = original.headers || headers.length > 0 ? joinTable(headers) : undefined;
  return sendFrames(channel, { method, header: joinProperties(header, copy) }, body);
}
