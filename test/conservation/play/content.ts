import { inspect, isDeepStrictEqual } from 'node:util';
import { Message } from 'springhare';
import { isUnbound, UNBOUND_KEY } from '../situation/delays.js';
import { LARGEST_BODY } from '../situation/messages.js';
import { EXCHANGE, KEY } from '../situation/queue.js';

/** Every byte value, in a run that never looks like an id. */
const FILLER = Buffer.alloc(LARGEST_BODY, Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)));
const PROPERTIES = ['contentType', 'contentEncoding', 'correlationId', 'priority', 'timestamp', 'type', 'appId'];

const labelOf = (id: number) => Buffer.from(`#${id}#`);
const isPacked = (body: Buffer) => body[0] === 0;

/** The ids in a body, or in its first frame. */
export function idsIn(body: Buffer): number[] {
  const text = body.toString('latin1', 0, isPacked(body) ? body.length : 8);
  return [...text.matchAll(/#(\d+)#/g)].map(([, id]) => Number(id));
}

function propertiesOf({ seed, messages: { packed, rich, longHeader } }, id: number): any {
  const headers = {
    tenant: 'north',
    ...(rich && { count: 70_000, ratio: 0.1, urgent: false, none: null, text: 'größe 🐇', bytes: Buffer.of(0, 255) }),
    ...(rich && { at: new Date(1_700_000_000_000), nested: { list: [1, 'two', { three: 3.5 }] }, 'x-own': '' }),
    ...(longHeader && { long: 9_007_199_254_740_993n }),
  };
  const shared = { contentType: 'application/octet-stream', headers };
  // A message with properties of its own is not packed.
  if (packed) return shared;
  const others = {
    correlationId: `for-${id}`,
    priority: 3,
    timestamp: new Date(id * 1000),
    type: 'order',
    appId: 'shop',
  };
  return { ...shared, messageId: `${seed}-${id}`, ...(rich && others) };
}

export const keyOf = (situation, account): string => (isUnbound(situation, account) ? UNBOUND_KEY : KEY);

export function messageFor(situation, { id, size }): Message {
  return new Message(Buffer.concat([labelOf(id), FILLER.subarray(0, size)]), propertiesOf(situation, id));
}

/** The items of a packed batch that was parked or left whole, or else the message itself. */
export function itemsOf(message: Message): Message[] {
  const { body, properties } = message;
  if (!isPacked(body)) return [message];
  const shared = properties.clone().removeHeader('springBatchFormat').removeHeader('amqp_batchSize');
  const items: Message[] = [];
  for (let at = 0; at < body.length; at += 4 + body.readUInt32BE(at)) {
    items.push(new Message(body.subarray(at + 4, at + 4 + body.readUInt32BE(at)), shared));
  }
  return items;
}

/** How a message differs from what was sent. `added` matches the headers that it may have gained. */
export function differences(situation, { id, size }, { message, exchange, routingKey }, added: RegExp): string[] {
  const { body, properties } = message;
  const sent = propertiesOf(situation, id);
  const found: string[] = [];
  const compare = (name, actual, expected) => {
    if (!isDeepStrictEqual(actual, expected)) found.push(`${name} is ${inspect(actual)}, not ${inspect(expected)}`);
  };
  if (!body.subarray(labelOf(id).length).equals(FILLER.subarray(0, size))) found.push('the body differs');
  compare('the exchange', exchange, EXCHANGE);
  compare('the routing key', routingKey, keyOf(situation, { id }));
  for (const name of PROPERTIES) compare(name, properties[name], sent[name]);
  if (sent.messageId) compare('messageId', properties.messageId, sent.messageId);
  for (const name of new Set([...Object.keys(sent.headers), ...Object.keys(properties.headers)])) {
    if (!added.test(name)) compare(`the header ${name}`, properties.headers[name], sent.headers[name]);
  }
  return found;
}
