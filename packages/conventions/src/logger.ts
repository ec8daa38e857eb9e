import { printableLine } from './printable.js';
import { isError } from './realms.js';

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

export type LogMethod = (fields: Record<string, unknown>, message: string) => void;

/** Where Springhare logs. A pino logger fits. The message is complete; the fields repeat its facts for machines. */
export interface Logger {
  debug: LogMethod;
  info: LogMethod;
  warn: LogMethod;
  error: LogMethod;
}

/** Where the broker reports. It has no fields to give, so `console` fits as well as pino. */
export interface BrokerLogger {
  info(message: string): void;
  warn(message: string): void;
  error(message: string): void;
}

function stackFrames(error: unknown): string {
  if (!isError(error) || typeof error.stack !== 'string') return '';
  const message = typeof error.message === 'string' ? error.message : '';
  const afterMessage = error.stack.slice(error.stack.indexOf(message) + message.length);
  const frames = afterMessage.split('\n').filter((line) => line.startsWith('    at '));
  return frames.map((frame) => `\n${printableLine(frame)}`).join('');
}

/** Gives `write` one printable line for each entry at `threshold` or above, and for an error the lines of its stack. */
export function lineLogger(
  threshold: LogLevel,
  write: (level: keyof Logger, line: string, stack: string) => void,
): Logger {
  const method =
    (level: keyof Logger): LogMethod =>
    (fields: Record<string, unknown>, message: string): void => {
      if (LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(threshold)) return;
      write(level, printableLine(message), level === 'error' ? stackFrames(fields.err) : '');
    };
  return { debug: method('debug'), info: method('info'), warn: method('warn'), error: method('error') };
}

/** One readable line for each entry at `threshold` or above, on standard error. Errors add their stack. */
export function consoleLogger(threshold: LogLevel = 'info'): Logger {
  return lineLogger(threshold, (level, line, stack) =>
    console.error('%s', `${new Date().toISOString()} ${level.toUpperCase().padEnd(5)} springhare: ${line}${stack}`),
  );
}

/** `consoleLogger` for a broker. */
export function brokerConsoleLogger(threshold: LogLevel): BrokerLogger {
  const logger = consoleLogger(threshold);
  return {
    info: (message: string): void => logger.info({}, message),
    warn: (message: string): void => logger.warn({}, message),
    error: (message: string): void => logger.error({}, message),
  };
}
