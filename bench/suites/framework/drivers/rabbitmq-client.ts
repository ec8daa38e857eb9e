import { once } from 'node:events';
import { Connection, type ConsumerHandler, type Envelope } from 'rabbitmq-client';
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

async function consume({ url, queue, noDelay }: Settings, handler: ConsumerHandler): Promise<Closable> {
  const connection = new Connection({ url, noDelay });
  const consumer = connection.createConsumer(
    { queue, queueOptions: { durable: true }, qos: { prefetchCount: PREFETCH }, concurrency: PREFETCH },
    handler,
  );
  await once(consumer, 'ready');
  return { close: (): Promise<void> => consumer.close().then(() => connection.close()) };
}

async function connect({ url, queue, noDelay }: Settings): Promise<Sender> {
  const connection = new Connection({ url, noDelay });
  const publisher = connection.createPublisher({ confirm: true });
  // With confirms on, it drops a reply that overtakes the confirm, so it is spared them.
  const requests = connection.createRPCClient();
  const envelope = (kind: 'send' | 'request'): Envelope => {
    const { persistent, mandatory, messageId } = guarantees(kind);
    return { routingKey: queue, durable: persistent, mandatory, messageId };
  };
  return {
    send: (order: Order): Promise<void> => publisher.send(envelope('send'), order),
    request: async (order: Order): Promise<Receipt> => (await requests.send(envelope('request'), order)).body,
    close: (): Promise<void> => Promise.all([publisher.close(), requests.close()]).then(() => connection.close()),
  };
}

export default {
  listen: (settings: Settings, handle: (order: Order) => void): Promise<Closable> =>
    consume(settings, async ({ body }) => handle(payloadOf(body, settings))),
  answer: (settings: Settings, handle: (order: Order) => Receipt): Promise<Closable> =>
    consume(settings, ({ body }, reply) => reply(handle(payloadOf(body, settings)))),
  connect,
} satisfies Driver;
