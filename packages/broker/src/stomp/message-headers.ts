import { type Field, textField } from '../model/fields.js';
import type { Properties } from '../model/properties.js';
import { formatReplyTo } from './destination.js';
import { type Frame, headerLine } from './frame.js';
import { booleanHeader, integerHeader, longHeader, shortText } from './headers.js';

const TEXT_PROPERTIES = new Map([
  ['app-id', 'appId'],
  ['user-id', 'userId'],
  ['type', 'type'],
  ['amqp-message-id', 'messageId'],
  ['expiration', 'expiration'],
  ['correlation-id', 'correlationId'],
  ['content-encoding', 'contentEncoding'],
  ['content-type', 'contentType'],
] as const);

/** Headers that say something about a delivery. A sender must not be able to forge them. */
const BROKER_HEADERS = new Set(['subscription', 'destination', 'message-id', 'redelivered', 'ack', 'content-length']);

/** A message to a topic goes to all its subscribers in a row. */
let lastWritten: { properties: Readonly<Properties>; lines: string } = { properties: {}, lines: '' };

/** The properties of the message that a SEND frame carries. */
export function propertiesOf(frame: Frame): Properties {
  const headers = new Map<string, Field>();
  const properties: Properties = { headers };
  for (const [name, value] of frame.headers) {
    switch (name) {
      case 'destination':
        break;
      case 'persistent':
        if (booleanHeader(frame, name)) properties.deliveryMode = 2;
        break;
      case 'priority':
        properties.priority = integerHeader(frame, name, 0, 255);
        break;
      case 'timestamp':
        properties.timestamp = longHeader(frame, name, 0n, 2n ** 64n - 1n);
        break;
      case 'reply-to':
        properties.replyTo = shortText(value, "'reply-to'");
        break;
      default: {
        const property = TEXT_PROPERTIES.get(name as 'type');
        if (property) properties[property] = shortText(value, `'${name}'`);
        else headers.set(shortText(name, "A header's name"), textField(value));
      }
    }
  }
  return properties;
}

/** A message's properties as the header lines of a MESSAGE frame. */
export function propertyLines(properties: Readonly<Properties>): string {
  if (lastWritten.properties !== properties) lastWritten = { properties, lines: writeLines(properties) };
  return lastWritten.lines;
}

function writeLines(properties: Readonly<Properties>): string {
  const { headers, timestamp, replyTo, priority, deliveryMode } = properties;
  let lines = '';
  for (const [name, { type, value }] of headers ?? []) {
    // The only types that RabbitMQ passes on. To pass more would hide their absence until production.
    const crosses = type === 'longstr' || type === 'signedint' || type === 'long';
    if (crosses && !BROKER_HEADERS.has(name)) lines += headerLine(name, `${value}`);
  }
  if (timestamp !== undefined) lines += `timestamp:${timestamp}\n`;
  if (replyTo !== undefined) lines += headerLine('reply-to', formatReplyTo(replyTo));
  if (priority !== undefined) lines += `priority:${priority}\n`;
  if (deliveryMode !== undefined) lines += `persistent:${deliveryMode === 2 || deliveryMode}\n`;
  for (const [name, property] of TEXT_PROPERTIES) {
    const value = properties[property];
    if (value !== undefined) lines += headerLine(name, value);
  }
  return lines;
}
