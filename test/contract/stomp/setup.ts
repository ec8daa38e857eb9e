import amqplib from 'amqplib';
import { afterAll, beforeAll, expect } from 'vitest';
import { rabbitmqVersion, unique, useTarget } from '../../support/target.js';
import { RawClient, type Transport } from './raw-client.js';

export const TRANSPORTS: Transport[] = ['TCP', 'WebSocket'];
export const onRabbitmq3 = rabbitmqVersion?.startsWith('3.') === true;

/** A broker with STOMP on, and an AMQP connection to it for looking at what STOMP did. */
export function useStomp(options = {}) {
  const target = useTarget({ stompPort: 0, webStompPort: 0, ...options });
  const queues: string[] = [];
  let connection;

  /** Runs `work` on a channel of its own, since a refusal closes it. */
  async function amqp<T>(work: (channel: amqplib.ConfirmChannel) => Promise<T>): Promise<T> {
    const channel = await connection.createConfirmChannel();
    channel.on('error', () => {});
    const result = await work(channel);
    await channel.close();
    return result;
  }

  beforeAll(async () => {
    connection = await amqplib.connect(target.url, { noDelay: true });
  });
  afterAll(async () => {
    for (const queue of queues) await amqp((channel) => channel.deleteQueue(queue));
    await connection.close();
  });

  const depth = async (queue: string) => (await amqp((channel) => channel.checkQueue(queue))).messageCount;

  return {
    target,
    amqp,
    depth,
    connect: (transport?: Transport, headers?) => RawClient.connect(target, transport, headers),
    /** The name of a queue that does not exist yet, and is deleted after the tests. */
    queueName() {
      queues.push(unique('stomp'));
      return queues.at(-1)!;
    },
    exists: (queue: string) =>
      depth(queue).then(
        () => true,
        (error) => error.code !== 404,
      ),
    /** Waits for a queue to hold `count` messages, and takes them. */
    async drain(queue: string, count: number) {
      await expect.poll(() => depth(queue)).toBe(count);
      return amqp(async (channel) => {
        const messages: amqplib.GetMessage[] = [];
        while (messages.length < count)
          messages.push((await channel.get(queue, { noAck: true })) as amqplib.GetMessage);
        return messages;
      });
    },
  };
}

export const bodies = (messages) => messages.map((message) => message.content.toString());
