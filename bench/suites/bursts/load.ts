import { randomBytes } from 'node:crypto';
import { type Fields, publishFrames, Wire } from '../../../test/support/wire/index.js';
import { scan } from '../broker/scanner.js';
import { BATCH, basicDeliver, type Call, callAll, persistent, publish, times } from '../shared/calls.js';

export { drain } from '../scale/load.js';

let holder: Wire;

export function fill(
  url: string,
  setUp: Call[],
  to: Fields,
  headers: Fields | undefined,
  count: number,
): Promise<void> {
  const frames = times(BATCH, () => publishFrames(1, to, randomBytes(256), { ...persistent, headers }));
  return publish(url, setUp, frames, count);
}

/** Takes `count` messages, and settles none. */
export async function hold(url: string, queue: string, count: number): Promise<void> {
  holder = await Wire.open(url);
  await callAll(holder, [['basic.qos', { prefetchCount: 0 }]]);
  let delivered = 0;
  await new Promise<void>((resolve) => {
    const method = (bytes: Buffer, at: number): void => {
      if (bytes.readUInt32BE(at) === basicDeliver && ++delivered === count) resolve();
    };
    scan(holder.socket, { method, body() {}, drained() {} });
    holder.send(1, 'basic.consume', { queue, nowait: true });
  });
}

export function rejectHeld(): void {
  holder.send(1, 'basic.nack', { deliveryTag: 0, multiple: true, requeue: false });
}
