import { randomBytes } from 'node:crypto';

/** A name in the form that RabbitMQ makes up, such as `amq.gen-JzTY20BRgKO-HjmUJj0wLg`. */
export function generatedName(prefix: string): string {
  return `${prefix}-${randomBytes(16).toString('base64url')}`;
}

/** RabbitMQ drops line breaks from the names of queues and exchanges. */
export function withoutLineBreaks(name: string): string {
  return name.replace(/[\r\n]/g, '');
}
