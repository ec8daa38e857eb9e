import { type ConfirmChannel, connect } from 'amqplib';
import type { Bench, BrokerKind } from '../../harness/index.js';

/** Where a run's messages go. */
export interface Place {
  url: string;
  queue: string;
}

export async function withChannel<T>(url: string, use: (channel: ConfirmChannel) => Promise<T>): Promise<T> {
  const connection = await connect(url, { noDelay: true });
  try {
    return await use(await connection.createConfirmChannel());
  } finally {
    await connection.close();
  }
}

/** A durable queue on a shared broker, which is deleted when the run ends. */
export async function createQueue(bench: Bench, kind: BrokerKind): Promise<Place> {
  const { url } = await bench.broker(kind);
  const queue = bench.uniqueName('bench');
  await withChannel(url, (channel) => channel.assertQueue(queue));
  bench.defer(() => withChannel(url, (channel) => channel.deleteQueue(queue)));
  return { url, queue };
}

export async function countMessages({ url, queue }: Place): Promise<number> {
  return (await withChannel(url, (channel) => channel.checkQueue(queue))).messageCount;
}
