import { createHash } from 'node:crypto';
import { copyRecordOf } from '../../parking/copy-record.js';
import type { Delivery } from '../delivery.js';

/** What tells a message from others when it is delivered again, or as a copy. An id alone may be missing or reused. */
export function fingerprintOf({ queue, message }: Delivery): string {
  const { messageId, receivedRoutingKey } = message.properties;
  const names = JSON.stringify([queue, messageId, receivedRoutingKey, copyRecordOf(message).replayed]);
  return createHash('sha256').update(names).update(message.body).digest('hex').slice(0, 24);
}
