import { isUtf8 } from 'node:buffer';
import type { Message } from '#client';
import { headerToJson, printableLine, stringifyExactJson } from '#conventions';

/** A message as the HTTP API's `get` shows it, whichever way it was read. */
export interface ShownMessage {
  exchange: string;
  routing_key: string;
  redelivered: boolean;
  properties: { headers?: object };
  payload: string;
  payload_encoding: string;
  payload_bytes: number;
}

export function shownMessage({ body, properties: given }: Message): ShownMessage {
  const properties = {
    content_type: given.contentType,
    content_encoding: given.contentEncoding,
    headers: Object.keys(given.headers).length > 0 ? given.headers : undefined,
    delivery_mode: given.persistent === undefined ? undefined : given.persistent ? 2 : 1,
    priority: given.priority,
    correlation_id: given.correlationId,
    reply_to: given.replyTo,
    expiration: given.expiration?.toString(),
    message_id: given.messageId,
    timestamp: given.timestamp,
    type: given.type,
    user_id: given.receivedUserId,
    app_id: given.appId,
  };
  const text = isUtf8(body);
  return {
    exchange: given.receivedExchange ?? '',
    routing_key: given.receivedRoutingKey ?? '',
    redelivered: given.redelivered,
    properties: headerToJson(properties) as object,
    payload: body.toString(text ? 'utf8' : 'base64'),
    payload_encoding: text ? 'string' : 'base64',
    payload_bytes: body.length,
  };
}

/** The address, the properties and the body. The body is indented, so that it cannot pass for another message. */
export function describeMessage(message: ShownMessage): string {
  const { headers = {}, ...properties } = message.properties;
  const facts = [
    `${message.payload_bytes} bytes`,
    ...(message.payload_encoding === 'base64' ? ['shown in base64'] : []),
    ...(message.redelivered ? ['redelivered'] : []),
  ];
  const lines = [
    `${message.exchange || '(default exchange)'} → ${message.routing_key || '""'} (${facts.join(', ')})`,
    ...[...Object.entries(properties), ...Object.entries(headers)].map(
      ([name, value]) => `  ${name}: ${typeof value === 'string' ? value : stringifyExactJson(value)}`,
    ),
  ];
  return `${lines.map(printableLine).join('\n')}\n\n    ${message.payload.replace(/\r?\n/g, '\n    ')}\n`;
}
