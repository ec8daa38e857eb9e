import { contract, RabbitHandler, RabbitListener } from 'springhare';
import { z } from 'zod';
import { startApplication } from '../../shared/application.js';
import { Order } from '../../shared/order.js';
import { type Closable, type Driver, PREFETCH, type Settings } from './driver.js';
import springhare from './springhare.js';

const schema = z.object({
  id: z.number(),
  customer: z.string(),
  placedAt: z.coerce.date(),
  lines: z.array(z.object({ sku: z.string(), quantity: z.number(), price: z.number() })),
});

function handlerFor({ queue, check }: Settings): MethodDecorator {
  const payload = check?.by === 'schema' ? schema : Order;
  if (!check?.contract) return RabbitHandler(payload);
  return RabbitHandler(contract({ name: 'OrderPlaced', exchange: '', routingKey: queue, payload }));
}

/** Springhare, with the order's class or schema named by a contract or by the handler itself. */
function listen(settings: Settings, handle: (order: Order) => unknown): Promise<Closable> {
  const keys = settings.check?.keys;
  const orderBy = keys === undefined ? undefined : ({ id }: Order): string => `customer-${id % keys}`;

  @RabbitListener({ queues: [settings.queue], prefetch: PREFETCH, concurrency: PREFETCH, orderBy })
  class Listener {
    @handlerFor(settings)
    async onMessage(order: unknown): Promise<unknown> {
      return handle(order as Order);
    }
  }
  return startApplication(settings.url, [Listener]);
}

export default { ...springhare, listen } satisfies Driver;
