import type { Compression, PayloadType } from '../conversion/index.js';
import { requireWholeText } from '../conversion/whole-text.js';
import type { MessageHeaders, MessagePostProcessor, MessageProperties } from '../message.js';
import { refuseUnknownKeys } from '../options/resolve.js';

export interface SendOptions {
  /**
   * Milliseconds that the broker holds the message before it routes it. Works on any exchange and any broker. Default:
   * no delay.
   */
  delay?: number;
  /**
   * The message's headers: text, numbers, booleans, bigints, dates, buffers, and arrays and objects of those. Default:
   * none.
   */
  headers?: MessageHeaders;
  /** From 0 to 255, for queues that have priorities. Default: none, which counts as 0 on a classic queue. */
  priority?: number;
  /** Milliseconds that the message may wait in a queue. Default: no limit. */
  expiration?: number;
  /** Whether the message survives a restart of the broker, in a durable queue. Default: true. */
  persistent?: boolean;
  /** Whether the send rejects if the message reaches no queue. Default: `template.mandatory`, which is true. */
  mandatory?: boolean;
  /** The id by which a listener can tell a duplicate. Default: a random UUID. */
  messageId?: string;
  /** The id that ties a reply to its request. Default: none, or a random UUID for a request. */
  correlationId?: string;
  /** Where the handler's result is to be sent. Default: none. */
  replyTo?: string;
  /** Chooses the converter. Default: by the payload. */
  contentType?: string;
  /** Compresses the body. Default: `template.compression`, which is none. */
  compression?: Compression;
  /** Changes the message after conversion. It may be async. Default: none. */
  postProcessor?: MessagePostProcessor;
  /** Ends the wait. A message that has been written already may still arrive. Default: none. */
  signal?: AbortSignal;
}

export interface ReceiveOptions {
  /** Milliseconds to wait on an empty queue. Default: `template.receiveTimeout`, which is 0. */
  timeout?: number;
  /** Ends the wait, and the call then rejects. Default: none. */
  signal?: AbortSignal;
}

export interface ConvertOptions<T> {
  /** What to make of the body. Default: the class that `__TypeId__` names, if the application knows it. */
  type?: PayloadType<T>;
}

export interface RequestOptions extends Omit<SendOptions, 'replyTo'> {
  /** Milliseconds to wait for the reply. Default: `template.replyTimeout`, which is 5000. */
  timeout?: number;
}

const PROPERTY_OPTIONS = [
  'delay',
  'priority',
  'expiration',
  'persistent',
  'messageId',
  'correlationId',
  'replyTo',
  'contentType',
] as const;

export const SEND_OPTIONS = [...PROPERTY_OPTIONS, 'headers', 'mandatory', 'compression', 'postProcessor', 'signal'];
export const CONTRACT_REQUEST_OPTIONS = [...SEND_OPTIONS, 'timeout'];
export const REQUEST_OPTIONS = [...CONTRACT_REQUEST_OPTIONS, 'type'];

export const NO_OPTIONS: SendOptions = Object.freeze({});

export function toOptions<Options extends SendOptions>(given: Options | MessagePostProcessor | undefined): Options {
  return (typeof given === 'function' ? { postProcessor: given } : (given ?? NO_OPTIONS)) as Options;
}

/** A misspelt `delay` would send the message early, so unknown options are refused. */
export function applyOptions(
  properties: MessageProperties,
  options: SendOptions,
  known: readonly string[],
): MessageProperties {
  if (options === NO_OPTIONS) return properties;
  refuseUnknownKeys(options, known, 'The send option ');
  for (const name in options.headers) requireWholeText(`The header ${name}`, options.headers[name]);
  Object.assign(properties.headers, options.headers);
  for (const name of PROPERTY_OPTIONS) if (options[name] !== undefined) Reflect.set(properties, name, options[name]);
  return properties;
}
