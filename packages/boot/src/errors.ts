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
  const options = 'cause' in error ? { cause: error.cause } : undefined;
  const translated =
    error.code === 'INVALID_SETTING'
      ? new InvalidSettingError(error.message, options)
      : new AmqpError(error.code, error.message, options);
  return Object.assign(translated, { name: error.name, stack: error.stack });
}
