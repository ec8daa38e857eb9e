import { inspect } from 'node:util';
import { isError } from '#conventions';

/** The base of every error that Springhare throws. `code` is stable; the message may change. */
export class AmqpError extends Error {
  constructor(
    readonly code: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
    this.name = new.target.name;
  }
}

/** A payload could not be written into a message, or read from one. Trying again would not help. */
export class ConversionError extends AmqpError {
  constructor(message: string, options?: ErrorOptions) {
    super('CONVERSION_FAILED', message, options);
  }
}

/** A payload broke the rules of its class or schema. Trying again would not help. */
export class ValidationError extends AmqpError {
  constructor(message: string, options?: ErrorOptions) {
    super('VALIDATION_FAILED', message, options);
  }
}

/** The broker refused an operation, and closed the channel or the connection. */
export class BrokerError extends AmqpError {
  constructor(
    code: string,
    /** AMQP's reply code, such as 404. */
    readonly replyCode: number,
    message: string,
    options?: ErrorOptions,
  ) {
    super(code, message, options);
  }
}

/** The handler of a request failed. */
export class RemoteError extends AmqpError {
  constructor(
    message: string,
    /** The name of the error that the handler threw. */
    readonly remoteName: string,
    /** That error's `code`, if it had one. */
    readonly remoteCode?: string,
  ) {
    super('REMOTE_ERROR', message);
  }
}

/** Throw this from a handler to park the message at once, with no further attempt. */
export class AmqpRejectAndDontRequeueError extends AmqpError {
  constructor(message: string = 'The handler rejected the message', options?: ErrorOptions) {
    super('REJECTED', message, options);
  }
}

/** Throw this from a handler to put the message back on its queue. It does not count as an attempt. */
export class ImmediateRequeueAmqpError extends AmqpError {
  constructor(message: string = 'The handler put the message back', options?: ErrorOptions) {
    super('REQUEUED', message, options);
  }
}

/** Throw this from a handler to acknowledge the message, and so drop it for good. */
export class ImmediateAcknowledgeAmqpError extends AmqpError {
  constructor(message: string = 'The handler dropped the message', options?: ErrorOptions) {
    super('DROPPED', message, options);
  }
}

/** Throw this from a handler to have its next attempt wait `delay` milliseconds, as an HTTP `Retry-After` asks. */
export class RetryAfterError extends AmqpError {
  /** In milliseconds. */
  readonly delay: number;

  constructor(
    delay: number,
    message: string = `The handler asked to be tried again in ${delay} ms`,
    options?: ErrorOptions,
  ) {
    super('RETRY_AFTER', message, options);
    if (typeof delay !== 'number' || !Number.isFinite(delay)) {
      throw new TypeError(`RetryAfterError takes a number of milliseconds, not ${inspect(delay)}.`, options);
    }
    // A date that has just passed gives a negative one.
    this.delay = Math.max(0, Math.ceil(delay));
  }
}

/** `what` begins the sentence. */
export function needsDatabase(what: string): AmqpError {
  return new AmqpError(
    'NO_DATABASE',
    `${what} needs a database. Add database: { url } to the application's options, or database: { embedded: true }.`,
  );
}

/** The most characters of a failure that go into a header. All of a message's headers must fit in one frame. */
export const FAILURE_TEXT_LENGTH = 4096;

/** Always text, though a subclass or `Object.assign` may have put anything in `message`. */
export function messageOf(error: unknown): string {
  const said = isError(error) ? error.message || (error as NodeJS.ErrnoException).code || error.name : error;
  return typeof said === 'string' ? said : inspect(said);
}

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof AmqpError && error.code === code;
}
