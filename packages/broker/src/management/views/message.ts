import { isUtf8 } from 'node:buffer';
import { JsonNumber, propertyKeyOf } from '#conventions';
import { jsonTable } from '../../model/fields.js';
import type { Message } from '../../model/message.js';
import { PROPERTY_FLAGS, type Properties } from '../../model/properties.js';

/** Each property's name in JSON, such as `content_type`. */
export const PROPERTY_NAMES = new Map(
  (Object.keys(PROPERTY_FLAGS) as (keyof Properties)[]).map((name) => [name, propertyKeyOf(name)]),
);

/** The most bytes of messages in one answer. */
export const ANSWER_LIMIT = 64 * 2 ** 20;

export interface MessageJson {
  exchange: string;
  routing_key: string;
  redelivered: boolean;
  properties: Record<string, unknown>;
  payload: string;
  payload_encoding: 'string' | 'base64';
  payload_bytes: number;
}

interface Presentation {
  truncate: number;
  redelivered?: boolean;
  base64?: boolean;
}

export function messageJson(message: Message, { truncate, redelivered = false, base64 }: Presentation): MessageJson {
  const { body } = message;
  const text = base64 ? undefined : wholeCharacters(body, truncate);
  const readable = text !== undefined && isUtf8(text);
  return {
    exchange: message.exchange,
    routing_key: message.routingKey,
    redelivered,
    properties: propertiesJson(message),
    payload: readable ? text.toString() : body.subarray(0, truncate).toString('base64'),
    payload_encoding: readable ? 'string' : 'base64',
    payload_bytes: message.bodySize,
  };
}

/** A cut in the middle of a character would make text look binary. */
function wholeCharacters(body: Buffer, limit: number): Buffer {
  let end = Math.min(limit, body.length);
  while (end > Math.max(0, limit - 3) && (body[end] ?? 0) >> 6 === 0b10) end--;
  return body.subarray(0, end);
}

function propertiesJson(message: Message): Record<string, unknown> {
  const json: Record<string, unknown> = {};
  for (const [name, key] of PROPERTY_NAMES) {
    const value = message.properties[name];
    if (value === undefined) continue;
    json[key] =
      typeof value === 'object' ? jsonTable(value) : typeof value === 'bigint' ? JsonNumber.ofInteger(value) : value;
  }
  message.forgetProperties();
  return json;
}
