/** Where the broker reports. `console` and pino both fit. */
export interface BrokerLogger {
  info(message: string): void;
  warn(message: string): void;
  error(message: string): void;
}

/** Names that clients chose appear in log lines, and must not be able to forge lines or steer a terminal. */
export function escapingLogger(logger: BrokerLogger): BrokerLogger {
  const escaped = (message: string): string =>
    message.replace(/\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`);
  return {
    info: (message) => logger.info(escaped(message)),
    warn: (message) => logger.warn(escaped(message)),
    error: (message) => logger.error(escaped(message)),
  };
}
