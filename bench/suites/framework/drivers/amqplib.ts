import { randomUUID } from 'node:crypto';
import { type ConsumeMessage, connect as open } from 'amqplib';
import type { Order } from '../../shared/order.js';
import {
  type Closable,
  type Driver,
  guarantees,
  PREFETCH,
  type Receipt,
  type Sender,
  type Settings,
} from './driver.js';
import { payloadOf } from './peer-payload.js';

const replyTo = 'amq.rabbitmq.reply-to';

const encode = (payload: unknown): Buffer => Buffer.from(JSON.stringify(payload));
const decode = (message: ConsumeMessage): unknown => JSON.parse(message.content.toString());

async function listen(settings: Settings, handle: (order: Order) => unknown): Promise<Closable> {
  const connection = await open(settings.url, { noDelay: settings.noDelay });
  const channel = await connection.createChannel();
  await channel.prefetch(PREFETCH);
  await channel.consume(settings.queue, (message) => {
    if (!message) return;
    const result = handle(payloadOf(decode(message), settings));
    const { replyTo, correlationId } = message.properties;
    if (replyTo) channel.sendToQueue(replyTo, encode(result), { correlationId });
    channel.ack(message);
  });
  return { close: (): Promise<void> => channel.close().then(() => connection.close()) };
}

async function connect({ url, queue, noDelay }: Settings): Promise<Sender> {
  const connection = await open(url, { noDelay });
  const channel = await connection.createConfirmChannel();
  const waiting = new Map<string, (receipt: Receipt) => void>();
  const onReply = (reply: ConsumeMessage | null): void => {
    if (!reply) return;
    waiting.get(reply.properties.correlationId)?.(decode(reply) as Receipt);
    waiting.delete(reply.properties.correlationId);
  };
  await channel.consume(replyTo, onReply, { noAck: true });
  return {
    send: (order: Order): Promise<void> =>
      new Promise((resolve, reject) => {
        channel.sendToQueue(queue, encode(order), guarantees(), (error) => (error ? reject(error) : resolve()));
      }),
    request: (order: Order): Promise<Receipt> =>
      new Promise((resolve) => {
        const correlationId = randomUUID();
        waiting.set(correlationId, resolve);
        channel.sendToQueue(queue, encode(order), Object.assign(guarantees('request'), { replyTo, correlationId }));
      }),
    close: (): Promise<void> => connection.close(),
  };
}

export default { listen, answer: listen, connect } satisfies Driver;
