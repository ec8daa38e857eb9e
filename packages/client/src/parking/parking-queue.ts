import { PARKED_SUFFIX, SHARED_PARKING_QUEUE } from '#conventions';
import { MAX_NAME_BYTES } from '../topology/declarable.js';
import { isTemporary, Queue } from '../topology/queue.js';

export function parkingQueueName(queue: string, known?: Queue): string {
  const name = queue + PARKED_SUFFIX;
  return isTemporary(queue, known) || Buffer.byteLength(name) > MAX_NAME_BYTES ? SHARED_PARKING_QUEUE : name;
}

/** As safe as the queue that it serves. From 4.0, a quorum queue has a delivery limit unless it says otherwise. */
export function parkingQueue(name: string, quorum: boolean, brokerMajorVersion: number = 4): Queue {
  const replicated = quorum && name !== SHARED_PARKING_QUEUE;
  if (brokerMajorVersion < 4) return new Queue(name, { quorum: replicated });
  return new Queue(name, replicated ? { quorum, deliveryLimit: -1 } : { arguments: { 'x-queue-type': 'classic' } });
}
