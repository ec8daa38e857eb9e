import { fileURLToPath } from 'node:url';
import type { Clock } from '../../src/index.js';

export const FIXTURES = fileURLToPath(new URL('./fixtures/', import.meta.url));

/** The time on the clock of the broker that writes a fixture. Its readers set theirs from it, so no deadline rots. */
export const WRITTEN_AT = Date.UTC(2030, 0, 1);
export const MINUTE = 60_000;

export const LARGE_BODY = Buffer.alloc(40_000, 'large');

export const PROPERTIES = {
  contentType: 'text/plain',
  contentEncoding: 'UTF-8',
  headers: { text: 'é', number: 7, nested: { list: [true, 1.5] }, bytes: Buffer.from([0, 255]) },
  deliveryMode: 2,
  priority: 1,
  correlationId: 'correlation',
  replyTo: 'replies',
  messageId: 'id',
  timestamp: 1_700_000_000,
  type: 'type',
  appId: 'app',
};

/** Stands still at `time`. */
export function clockAt(time: number): Clock {
  return {
    now: () => time,
    schedule(delay, callback) {
      const immediate = delay <= 0 ? setImmediate(callback) : undefined;
      return () => clearImmediate(immediate);
    },
  };
}
