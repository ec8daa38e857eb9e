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

/** Names and error texts come from outside, and must not start a line of their own or steer the terminal. */
function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, (character) => {
    return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  });
}

function stackFrames(error: unknown): string {
  if (!(error instanceof Error) || typeof error.stack !== 'string') return '';
  const message = typeof error.message === 'string' ? error.message : '';
  const afterMessage = error.stack.slice(error.stack.indexOf(message) + message.length);
  const frames = afterMessage.split('\n').filter((line) => line.startsWith('    at '));
  return frames.map((frame) => `\n${printable(frame)}`).join('');
}

/** One readable line for each entry at `threshold` or above, on standard error. Errors add their stack. */
export function consoleLogger(threshold: LogLevel = 'info'): Logger {
  const method =
    (level: LogLevel): LogMethod =>
    (fields: Record<string, unknown>, message: string): void => {
      if (LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(threshold)) return;
      const stack = level === 'error' ? stackFrames(fields.err) : '';
      const label = level.toUpperCase().padEnd(5);
      console.error('%s', `${new Date().toISOString()} ${label} springhare: ${printable(message)}${stack}`);
    };
  return { debug: method('debug'), info: method('info'), warn: method('warn'), error: method('error') };
}

/** A logger that throws must not interrupt a recovery or an acknowledgement. Its entry goes to standard error. */
export function withFallback(logger: Logger): Logger {
  const fallback = consoleLogger();
  const method =
    (level: keyof Logger): LogMethod =>
    (fields: Record<string, unknown>, message: string): void => {
      try {
        logger[level](fields, message);
      } catch {
        fallback[level](fields, message);
      }
    };
  return { debug: method('debug'), info: method('info'), warn: method('warn'), error: method('error') };
}
