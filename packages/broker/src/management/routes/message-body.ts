import { type Field, toTable } from '../../model/fields.js';
import { Message } from '../../model/message.js';
import type { Properties } from '../../model/properties.js';
import { type Body, requireKeys } from '../http/body.js';
import { badRequest } from '../http/errors.js';
import { PROPERTY_NAMES } from '../views/message.js';

const BASE64 = /^[\w+/\s-]*(={1,2}\s*)?$/;

/** The message that the body of a publish describes. */
export function readMessage(exchange: string, body: Body): Message {
  requireKeys(body, 'routing_key', 'properties', 'payload', 'payload_encoding');
  const { routing_key: key, payload, payload_encoding: encoding } = body;
  if (typeof key !== 'string' || Buffer.byteLength(key) > 255)
    throw badRequest('routing_key must be text of 255 bytes at most');
  if (typeof payload !== 'string') throw badRequest('payload_not_string');
  if (encoding !== 'string' && encoding !== 'base64') throw badRequest('payload_encoding must be string or base64');
  if (encoding === 'base64' && !BASE64.test(payload)) throw badRequest('payload is not base64');
  const content = Buffer.from(payload, encoding === 'base64' ? encoding : 'utf8');
  return Message.of(exchange, key, readProperties(objectIn(body, 'properties')), content);
}

/** As in RabbitMQ, a key that names no property is ignored. */
function readProperties(json: Body): Properties {
  const properties: Properties = {};
  for (const [name, key] of PROPERTY_NAMES) {
    const value = json[key];
    if (value === undefined || value === null) continue;
    if (name === 'headers') properties.headers = toTable(objectIn(json, key));
    else if (name === 'deliveryMode' || name === 'priority') properties[name] = wholeNumberIn(json, key, 255);
    else if (name === 'timestamp') properties.timestamp = BigInt(wholeNumberIn(json, key));
    else if (typeof value === 'object') throw badRequest(`${key} must be text`);
    else properties[name] = String(value);
  }
  for (const [name, field] of properties.headers ?? []) {
    if (wasRounded(field))
      throw badRequest(`header '${name}' holds a whole number that would be rounded. Send it as text.`);
  }
  return properties;
}

/** Parsing has already changed the last digits of a 64-bit integer beyond 2^53. */
function wasRounded(field: Field): boolean {
  if (field.type === 'table' || field.type === 'array') return [...field.value.values()].some(wasRounded);
  return field.type === 'double' && Math.abs(field.value) >= 2 ** 53 && Math.abs(field.value) <= 2 ** 64;
}

/** RabbitMQ writes an empty object as `[]`, and so reads one too. */
function objectIn(json: Body, key: string): Body {
  const value = json[key];
  if (typeof value === 'object' && value !== null && !(Array.isArray(value) && value.length > 0)) return value as Body;
  throw badRequest(`${key} must be an object`);
}

export function wholeNumberIn(json: Body, key: string, most: number = Number.MAX_SAFE_INTEGER): number {
  const value = json[key];
  if (typeof value !== 'object' && /^\d+$/.test(String(value)) && Number(value) <= most) return Number(value);
  throw badRequest(`${key} must be a whole number from 0 to ${most}`);
}
