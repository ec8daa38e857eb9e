import { isJsonObject, JsonNumber } from '#conventions';
import { toTable } from '../../model/fields.js';
import { Message } from '../../model/message.js';
import { type Properties, timestampFrom } from '../../model/properties.js';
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
    else if (name === 'timestamp') properties.timestamp = timestampIn(json, key);
    else if (Array.isArray(value) || isJsonObject(value)) throw badRequest(`${key} must be text`);
    else properties[name] = String(value);
  }
  return properties;
}

function timestampIn(json: Body, key: string): bigint {
  const value = json[key];
  const exact = typeof value === 'string' || value instanceof JsonNumber ? timestampFrom(String(value)) : undefined;
  return exact ?? BigInt(wholeNumberIn(json, key));
}

/** RabbitMQ writes an empty object as `[]`, and so reads one too. */
function objectIn(json: Body, key: string): Body {
  const value = json[key];
  if (isJsonObject(value)) return value;
  if (Array.isArray(value) && value.length === 0) return {};
  throw badRequest(`${key} must be an object`);
}

export function wholeNumberIn(json: Body, key: string, most: number = Number.MAX_SAFE_INTEGER): number {
  const value = json[key] instanceof JsonNumber ? Number(json[key]) : json[key];
  if (typeof value !== 'object' && /^\d+$/.test(String(value)) && Number(value) <= most) return Number(value);
  throw badRequest(`${key} must be a whole number from 0 to ${most}`);
}
