import { encodeText } from '../model/wire/text.js';
import type { Frame } from './frame.js';
import { detached, shortText } from './headers.js';
import { StompError } from './stomp-error.js';

/** Where a SEND goes, or what a SUBSCRIBE reads. A queue is reached through the default exchange, by its name. */
export interface Destination {
  /** A `queue` is declared on first use, and an `existing-queue` is not. */
  readonly kind: 'queue' | 'existing-queue' | 'topic' | 'exchange';
  readonly exchange: string;
  readonly routingKey: string;
}

export const TEMP_QUEUE = '/temp-queue/';
const REPLY_QUEUE = '/reply-queue/';
const TOPIC_EXCHANGE = 'amq.topic';
const PREFIXES = ['/exchange', '/topic', '/queue', '/amq/queue', REPLY_QUEUE];
const PREFIXED = /^\/(exchange|topic|queue|amq\/queue|temp-queue)(\/.*)?$/s;

export function destinationOf({ command, headers }: Frame): Destination {
  const text = headers.get('destination');
  if (text === undefined)
    throw new StompError('Missing destination', `"${command}" must include a 'destination' header\n`);
  if (text === '') throw invalid('Destination cannot be blank');
  if (!text.includes('/')) return destination('queue', '', text);
  if (text.startsWith(REPLY_QUEUE) && text !== REPLY_QUEUE)
    return destination('existing-queue', '', text.slice(REPLY_QUEUE.length));

  const [, type, path = ''] = PREFIXED.exec(text) ?? [];
  if (type === undefined) {
    const detail = `'${text}' is not a valid destination.\nValid destination types are: /temp-queue, ${PREFIXES.join(', ')}.\n`;
    throw new StompError('Unknown destination', detail);
  }
  const [, name, key, surplus] = path.split('/', 4);
  if (!name || (type === 'exchange' ? surplus : key) !== undefined)
    throw invalid(`'${path}' is not a valid ${type.replace('/', '').replace('-', '_')} destination\n`);
  if (type === 'temp-queue') throw invalid(`'${text}' is not a valid destination for '${command}'\n`);
  if (type === 'exchange') return destination('exchange', name, key ?? '');
  if (type === 'topic') return destination('topic', TOPIC_EXCHANGE, name);
  return destination(type === 'queue' ? 'queue' : 'existing-queue', '', name);
}

/** The `destination` header of a message that was published to this address. */
export function formatDestination(exchange: string, routingKey: string): string {
  const key = escapeSegment(routingKey);
  if (exchange === '') return `/queue/${key}`;
  if (exchange === TOPIC_EXCHANGE) return `/topic/${key}`;
  return `/exchange/${escapeSegment(exchange)}${key && `/${key}`}`;
}

/** A `reply-to` property as a destination that a client can send to. */
export function formatReplyTo(replyTo: string): string {
  return PREFIXES.some((prefix) => replyTo.startsWith(prefix)) ? replyTo : REPLY_QUEUE + replyTo;
}

function destination(kind: Destination['kind'], exchange: string, routingKey: string): Destination {
  return { kind, exchange: unescapeSegment(exchange), routingKey: unescapeSegment(routingKey) };
}

/** RabbitMQ reads `%2F` and no other escape, although it writes more. */
function unescapeSegment(segment: string): string {
  return detached(shortText(segment.replaceAll('%2F', '/'), "A name in 'destination'"));
}

function escapeSegment(segment: string): string {
  return segment.replace(/[/%]|[^ -\x7f]+/g, (text) =>
    encodeText(text).toString('hex').toUpperCase().replace(/../g, '%$&'),
  );
}

function invalid(detail: string): StompError {
  return new StompError('Invalid destination', detail);
}
