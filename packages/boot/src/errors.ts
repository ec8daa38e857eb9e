import { AmqpError } from '#client';
import { ContextError } from '#context';

/** A setting, in code, the environment or a file, is unknown or has a value that cannot be used. */
export class InvalidSettingError extends AmqpError {
  constructor(message: string, options?: ErrorOptions) {
    super('INVALID_SETTING', message, options);
  }
}

/** A listener's decorators contradict each other or leave something out. */
export class InvalidListenerError extends AmqpError {
  constructor(message: string, options?: ErrorOptions) {
    super('INVALID_LISTENER', message, options);
  }
}

/** The container knows nothing of AMQP, so its errors become `AmqpError`s here, with the same name and code. */
export function toAmqpError(error: unknown): unknown {
  if (!(error instanceof ContextError)) return error;
  const translated = new AmqpError(error.code, error.message, 'cause' in error ? { cause: error.cause } : undefined);
  return Object.assign(translated, { name: error.name, stack: error.stack });
}
