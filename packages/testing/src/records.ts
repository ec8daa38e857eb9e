import type { Message } from '#client';

/** What every record says of its message. */
export interface MessageRecord<T = unknown> {
  readonly payload: T;
  readonly message: Message;
  /** The name of the application's connection. */
  readonly connection: string;
  readonly exchange: string;
  readonly routingKey: string;
  /** The test's clock at that moment. */
  readonly time: number;
}

/** A send, a request or a reply. The payload is the object that was given. */
export interface Sent<T = unknown> extends MessageRecord<T> {
  /**
   * `pending` until the broker has it; `delayed` while it waits there; `failed` if the send rejected for another
   * reason than routing. On a RabbitMQ, what the broker has confirmed is `routed`.
   */
  readonly state: 'pending' | 'delayed' | 'routed' | 'unroutable' | 'rolled-back' | 'failed';
  /** The queues that it reached, where the private broker can tell. */
  readonly queues: readonly string[];
  readonly delay: number | undefined;
  /** What the send rejected with. */
  readonly error: unknown;
}

/** A message that a handler took without failing. A batch gives one record for each of its messages. */
export interface Handled<T = unknown> extends MessageRecord<T> {
  readonly queue: string;
  readonly listenerId: string;
  /** `Class.method`. */
  readonly handler: string;
  /** Counted from 1. */
  readonly attempt: number;
  readonly result: unknown;
}

/** A message on which a handler threw. There is a record for each attempt. */
export interface Failure<T = unknown> extends Omit<Handled<T>, 'result'> {
  readonly error: unknown;
}

/** A message that failed for good. The payload is `undefined` if it could not be read. */
export interface Parked<T = unknown> extends MessageRecord<T> {
  /** Where it failed. */
  readonly queue: string;
  /** The parking queue or the dead-letter exchange. Absent if a recoverer took it. */
  readonly destination: string | undefined;
  readonly error: unknown;
}
