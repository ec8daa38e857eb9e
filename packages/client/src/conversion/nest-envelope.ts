// The transport of @nestjs/microservices sends { pattern, data }, with an id in a request, and no content type.
import { Message } from '../message.js';
import { JSON_CONTENT, UTF_8 } from './content-type.js';
import { rawMembers } from './json/scan.js';
import { decodeText } from './text.js';
import { typeIdIn } from './type-headers.js';

/** What Nest's `@EventPattern` and `@MessagePattern` take. */
export type NestPattern = string | number | { readonly [key: string]: unknown };

const MEMBERS = ['pattern', 'data', 'id'];
const LONGEST_PATTERN = 4096;

/** Takes the place of a message whose envelope has been opened. */
export class EnvelopeContent extends Message {}

/** Objects with the same entries are one pattern, in whatever order. */
export function routingKeyOf(pattern: NestPattern): string {
  if (typeof pattern !== 'object') return String(pattern);
  return JSON.stringify(pattern, (_key: string, value: unknown): unknown =>
    typeof value === 'object' && value !== null && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value,
  );
}

/** `data` stays as it is written, so that no number changes. */
export function envelopeOf({ body, properties }: Message): { routingKey: string; data: string } | undefined {
  if (typeIdIn(properties.headers) !== undefined) return undefined;
  try {
    const members = rawMembers(decodeText(body, properties));
    if (!members?.every(([name]) => MEMBERS.includes(name))) return undefined;
    const { pattern, data = 'null' } = Object.fromEntries(members);
    if (pattern === undefined) return undefined;
    return { routingKey: pattern.length > LONGEST_PATTERN ? pattern : routingKeyOf(JSON.parse(pattern)), data };
  } catch {
    // Conversion says what is wrong with the body.
    return undefined;
  }
}

/** The data as a message whose routing key is the pattern. Any other message is left as it is. */
export function openEnvelope(message: Message): Message {
  const envelope = envelopeOf(message);
  if (!envelope) return message;
  const properties = message.properties.clone();
  properties.contentType = JSON_CONTENT;
  properties.contentEncoding = UTF_8;
  properties.receivedRoutingKey = envelope.routingKey;
  return new EnvelopeContent(Buffer.from(envelope.data), properties);
}
