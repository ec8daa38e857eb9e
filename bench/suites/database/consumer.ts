import { connect } from 'amqplib';
import { expectCount } from '../../harness/index.js';
import type { Place } from '../shared/queue.js';
import { now } from './site.js';

const ACK_EVERY = 100;

const ids = new Set<number>();
let count = 0;
let firstAt = 0;
let lastAt = 0;
let onArrival = (): void => {};

/** Starts a plain consumer, which is the same for every side. */
export async function open({ url, queue }: Place): Promise<void> {
  const channel = await (await connect(url, { noDelay: true })).createChannel();
  await channel.prefetch(1000);
  await channel.consume(queue, (message) => {
    if (!message) return;
    ids.add(JSON.parse(message.content.toString()).id);
    if (++count % ACK_EVERY === 0) channel.ack(message, true);
    lastAt = now();
    firstAt ||= lastAt;
    onArrival();
  });
}

/** Waits until `total` orders have come, each of them once, and gives the times of the first and the last. */
export async function arrived(total: number): Promise<{ firstAt: number; lastAt: number }> {
  await new Promise<void>((resolve) => {
    onArrival = (): void => void (ids.size >= total && resolve());
    onArrival();
  });
  expectCount('deliveries', count, total);
  return { firstAt, lastAt };
}
