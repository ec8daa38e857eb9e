import { BatchingRabbitTemplate, RabbitTemplate } from 'springhare';
import { listenerOn, startApplication } from '../../shared/application.js';
import { Order } from '../../shared/order.js';
import { type Closable, type Driver, PREFETCH, type Receipt, type Sender, type Settings } from './driver.js';

function listen({ url, queue, typed }: Settings, handle: (order: Order) => unknown): Promise<Closable> {
  const options = { queues: [queue], prefetch: PREFETCH, concurrency: PREFETCH };
  return startApplication(url, [listenerOn(options, (typed ? Order : Object) as typeof Order, handle)]);
}

async function connect({ url, queue, batching }: Settings): Promise<Sender> {
  const app = await startApplication(url);
  const template = app.get(RabbitTemplate);
  const sending = batching ? app.get(BatchingRabbitTemplate) : template;
  return {
    send: (order: Order): Promise<void> => sending.convertAndSend('', queue, order),
    request: (order: Order): Promise<Receipt> => template.convertSendAndReceive('', queue, order),
    close: (): Promise<void> => app.close(),
  };
}

export default { listen, answer: listen, connect } satisfies Driver;
