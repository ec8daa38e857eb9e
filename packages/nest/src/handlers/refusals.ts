import { HttpException, HttpStatus } from '@nestjs/common';
import {
  AmqpRejectAndDontRequeueError,
  ImmediateAcknowledgeAmqpError,
  ImmediateRequeueAmqpError,
  RetryAfterError,
} from '#boot';
import { messageOf } from '#client';

const WORTH_ANOTHER_TRY: readonly number[] = [HttpStatus.REQUEST_TIMEOUT, HttpStatus.TOO_MANY_REQUESTS];

const FATES = [
  AmqpRejectAndDontRequeueError,
  ImmediateAcknowledgeAmqpError,
  ImmediateRequeueAmqpError,
  RetryAfterError,
];

/** Whether an error says what is to become of the message. */
export function decidesFate(error: unknown): boolean {
  return FATES.some((type) => error instanceof type);
}

/** Whether what a guard or a pipe has thrown says no to the message, and not that the check itself has failed. */
export function isRefusal(error: unknown): boolean {
  // An RpcException, whose package need not be installed.
  if (!(error instanceof HttpException)) return typeof Object(error).getError === 'function';
  const status = error.getStatus();
  return status >= 400 && status < 500 && !WORTH_ANOTHER_TRY.includes(status);
}

/** The error that parks the message at once. A filter may have chosen another fate. */
export function asRefusal(refuser: object, cause: unknown): unknown {
  if (decidesFate(cause)) return cause;
  // A ValidationPipe keeps its findings here.
  const findings: unknown = cause instanceof HttpException && Object(cause.getResponse()).message;
  const why = Array.isArray(findings) ? findings.map(messageOf).join('; ') : messageOf(cause);
  const name = refuser.constructor === Object ? 'A guard or pipe' : refuser.constructor.name;
  return new AmqpRejectAndDontRequeueError(`${name} refused the message: ${why}`, { cause });
}
