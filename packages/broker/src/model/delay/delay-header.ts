import { preconditionFailed } from '../errors.js';
import { type Field, integerOf, longField } from '../fields.js';
import type { Message } from '../message.js';

export const DELAY_HEADER = 'x-delay';

/** The whole milliseconds that a message asks to wait: 0 if it asks for none, and NaN if it asks for nonsense. */
export function delayOf(message: Message): number {
  const field = message.header(DELAY_HEADER);
  const loose = field?.type === 'longstr' || field?.type === 'float' || field?.type === 'double';
  const delay = Math.trunc(loose ? Number(field.value === '' ? NaN : field.value) : (integerOf(field) ?? 0));
  return delay > Number.MAX_SAFE_INTEGER ? NaN : delay;
}

export function invalidDelay(message: Message): Error {
  return preconditionFailed(
    `invalid x-delay '${message.header(DELAY_HEADER)?.value}': expected a number of milliseconds`,
  );
}

/** The message as it goes on after its wait. */
export function withDelayNegated(message: Message): Message {
  const delay = delayOf(message);
  const negated: Field = delay <= 2 ** 31 ? { type: 'signedint', value: -delay } : longField(-delay);
  return message.withHeader(DELAY_HEADER, negated);
}
