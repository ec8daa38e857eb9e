import { randomBytes } from 'node:crypto';
import { preconditionFailed } from '../errors.js';
import { type FieldTable, isShortString, textOf } from '../fields.js';

const NAME_ARGUMENTS = ['x-dead-letter-exchange', 'x-dead-letter-routing-key', 'alternate-exchange'];

/** A name in the form that RabbitMQ makes up, such as `amq.gen-JzTY20BRgKO-HjmUJj0wLg`. */
export function generatedName(prefix: string): string {
  return `${prefix}-${randomBytes(16).toString('base64url')}`;
}

/** RabbitMQ drops line breaks from the names of queues and exchanges. */
export function withoutLineBreaks(name: string): string {
  return name.replace(/[\r\n]/g, '');
}

/** An argument is a long string, but these go out as short ones, in frames that could not be written. */
export function checkNameArguments(resource: string, args: FieldTable): void {
  const name = NAME_ARGUMENTS.find((key) => !isShortString(textOf(args.get(key)) ?? ''));
  if (name) throw preconditionFailed(`invalid arg '${name}' for ${resource}: longer than 255 bytes`);
}
