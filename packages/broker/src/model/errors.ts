/** AMQP's reply codes, which every protocol adapter translates from. */
export const REPLY_CODES = {
  NO_ROUTE: 312,
  CONNECTION_FORCED: 320,
  ACCESS_REFUSED: 403,
  NOT_FOUND: 404,
  RESOURCE_LOCKED: 405,
  PRECONDITION_FAILED: 406,
  FRAME_ERROR: 501,
  SYNTAX_ERROR: 502,
  COMMAND_INVALID: 503,
  CHANNEL_ERROR: 504,
  UNEXPECTED_FRAME: 505,
  RESOURCE_ERROR: 506,
  NOT_ALLOWED: 530,
  NOT_IMPLEMENTED: 540,
  INTERNAL_ERROR: 541,
} as const;

export type ReplyName = keyof typeof REPLY_CODES;

/** A refusal by the broker. Its `message` is RabbitMQ's reply text: `NOT_FOUND - no queue 'q' in vhost '/'`. */
export class ReplyError extends Error {
  override readonly name = 'ReplyError';
  readonly replyCode: number;

  constructor(
    readonly code: ReplyName,
    /** The reply text without the code's name. */
    readonly reason: string,
  ) {
    super(`${code} - ${reason}`);
    this.replyCode = REPLY_CODES[code];
  }

  /** Whether the error ends the whole connection, and not just one channel. */
  get fatal(): boolean {
    return this.replyCode >= 500 || this.code === 'CONNECTION_FORCED';
  }
}

export function preconditionFailed(reason: string): ReplyError {
  return new ReplyError('PRECONDITION_FAILED', reason);
}

/** A queue or an exchange, as reply texts name it. */
export function describeResource(kind: 'queue' | 'exchange', name: string, vhost: string): string {
  return `${kind} '${name}' in vhost '${vhost}'`;
}
