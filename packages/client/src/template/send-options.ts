import type { Compression, PayloadType } from '../conversion/index.js';
import type { MessageHeaders, MessagePostProcessor, MessageProperties } from '../message.js';
import { refuseUnknownKeys } from '../options/resolve.js';

export interface SendOptions {
  /** Milliseconds that the broker holds the message before it routes it. Works on any exchange and any broker. */
  delay?: number;
  headers?: MessageHeaders;
  /** From 0 to 255, for queues that have priorities. */
  priority?: number;
  /** Milliseconds that the message may wait in a queue. */
  expiration?: number;
  /** Default: true. */
  persistent?: boolean;
  /** Whether the send rejects if the message reaches no queue. Default: true. */
  mandatory?: boolean;
  /** Default: a random UUID. */
  messageId?: string;
  correlationId?: string;
  replyTo?: string;
  /** Chooses the converter. Default: by the payload. */
  contentType?: string;
  /** Default: the template's. */
  compression?: Compression;
  postProcessor?: MessagePostProcessor;
  /** Ends the wait. A message that has been written already may still arrive. */
  signal?: AbortSignal;
}

export interface ReceiveOptions {
  /** Milliseconds to wait on an empty queue. Default: 0. */
  timeout?: number;
  signal?: AbortSignal;
}

export interface ConvertOptions<T> {
  /** What to make of the body. Default: the class that `__TypeId__` names, if the application knows it. */
  type?: PayloadType<T>;
}

export interface RequestOptions extends Omit<SendOptions, 'replyTo'> {
  /** Milliseconds to wait for the reply. Default: 5000. */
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
  Object.assign(properties.headers, options.headers);
  for (const name of PROPERTY_OPTIONS) if (options[name] !== undefined) Reflect.set(properties, name, options[name]);
  return properties;
}
