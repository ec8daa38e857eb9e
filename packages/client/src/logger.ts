import { consoleLogger, type Logger, type LogMethod } from '#conventions';

export { consoleLogger, LOG_LEVELS, type Logger, type LogLevel, type LogMethod } from '#conventions';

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
