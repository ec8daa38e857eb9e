import { type BrokerLogger, printableLine } from '#conventions';

export type { BrokerLogger };

/** Names that clients chose appear in log lines, and must not be able to forge lines or steer a terminal. */
export function escapingLogger(logger: BrokerLogger): BrokerLogger {
  return {
    info: (message) => logger.info(printableLine(message)),
    warn: (message) => logger.warn(printableLine(message)),
    error: (message) => logger.error(printableLine(message)),
  };
}
