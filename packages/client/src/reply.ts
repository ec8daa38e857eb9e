import { EXCEPTION_MESSAGE } from '#conventions';
import { FAILURE_TEXT_LENGTH, messageOf, RemoteError } from './errors.js';
import { Message, type MessageProperties } from './message.js';

export const DIRECT_REPLY_TO = 'amq.rabbitmq.reply-to';

const ERROR_NAME = 'springhare-error';
const ERROR_CODE = 'springhare-error-code';

export interface ReplyAddress {
  exchange: string;
  routingKey: string;
}

/** Reads Spring's forms: `queue`, `/queue`, `exchange/key`, `exchange/` and `type://exchange/key`. */
export function parseReplyAddress(address: string): ReplyAddress {
  // The broker's own reply addresses are base64, and may hold a slash.
  if (address.startsWith(DIRECT_REPLY_TO)) return { exchange: '', routingKey: address };
  const path = address.replace(/^[^:/]+:\/\//, '');
  const slash = path.indexOf('/');
  if (slash >= 0) return { exchange: path.slice(0, slash), routingKey: path.slice(slash + 1) };
  return path === address ? { exchange: '', routingKey: path } : { exchange: path, routingKey: '' };
}

/** The reply that tells a caller of a handler's failure. The stack trace stays with the service. */
export function failureReply(error: unknown, properties: MessageProperties): Message {
  const text = messageOf(error).slice(0, FAILURE_TEXT_LENGTH);
  const code = (error as { code?: unknown } | undefined)?.code;
  properties.contentType = 'text/plain';
  properties.contentEncoding = 'UTF-8';
  properties
    .setHeader(ERROR_NAME, error instanceof Error ? String(error.name) : 'Error')
    .setHeader(EXCEPTION_MESSAGE, text);
  if (typeof code === 'string' || typeof code === 'number') properties.setHeader(ERROR_CODE, String(code));
  return new Message(Buffer.from(text), properties);
}

export function remoteErrorIn({ properties }: Message): RemoteError | undefined {
  const name = properties.getHeader(ERROR_NAME);
  if (name === undefined) return undefined;
  return new RemoteError(
    String(properties.getHeader(EXCEPTION_MESSAGE)),
    String(name),
    properties.getHeader(ERROR_CODE),
  );
}
