import { createHash } from 'node:crypto';
import type { Delivery } from '../delivery.js';

/** What tells a message from others when it is delivered again, or as a copy. An id alone may be missing or reused. */
export function fingerprintOf({ queue, message: { properties, body } }: Delivery): string {
  const names = JSON.stringify([queue, properties.messageId, properties.receivedRoutingKey]);
  return createHash('sha256').update(names).update(body).digest('hex').slice(0, 24);
}
