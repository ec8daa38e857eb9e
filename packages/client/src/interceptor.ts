import type { Message } from './message.js';

export interface SendContext {
  readonly exchange: string;
  readonly routingKey: string;
  /** Its properties may still be changed. */
  readonly message: Message;
  /** What the message was converted from, if it was. */
  readonly payload?: unknown;
  /** On a handler's reply, the message that it answers. */
  readonly inReplyTo?: Message;
}

export interface HandleContext {
  readonly listenerId: string;
  readonly queue: string;
  /** `Class.method`. */
  readonly handler: string;
  /** One message, or all those of a batch. */
  readonly messages: readonly Message[];
  /** What the handler gets: an array, for a batch. */
  readonly payload: unknown;
  /** Counted from 1. */
  readonly attempt: number;
}

/** Runs around each send and each call of a handler. The first interceptor is the outermost. */
export interface RabbitInterceptor {
  /** `next` resolves when the broker has the message or, for a request, when the reply is there. */
  aroundSend?(context: SendContext, next: () => Promise<void>): Promise<void>;
  /** `next` resolves to the handler's result. What this returns takes its place. */
  aroundHandle?(context: HandleContext, next: () => Promise<unknown>): Promise<unknown>;
}

function intercept<T>(
  interceptors: readonly RabbitInterceptor[],
  around: (interceptor: RabbitInterceptor, next: () => Promise<T>) => Promise<T>,
  work: () => T | Promise<T>,
): Promise<T> {
  const from = async (index: number): Promise<T> => {
    const interceptor = interceptors[index];
    return interceptor ? around(interceptor, () => from(index + 1)) : work();
  };
  return from(0);
}

export function aroundSend(
  interceptors: readonly RabbitInterceptor[],
  context: SendContext,
  send: () => Promise<void>,
): Promise<void> {
  return intercept<void>(
    interceptors,
    (each, next) => (each.aroundSend ? each.aroundSend(context, next) : next()),
    send,
  );
}

export function aroundHandle(
  interceptors: readonly RabbitInterceptor[],
  context: HandleContext,
  handle: () => unknown,
): Promise<unknown> {
  return intercept<unknown>(
    interceptors,
    (each, next) => (each.aroundHandle ? each.aroundHandle(context, next) : next()),
    handle,
  );
}
