import { setTimeout } from 'node:timers/promises';
import { Autowired, Component, Payload, RabbitListener, RabbitTemplate } from 'springhare';
import { RabbitTest } from 'springhare/testing';
import { expectCount, percentile } from '../../harness/index.js';

const HALF_AN_HOUR = 30 * 60_000;

class Order {
  id = 1;
}

@Component()
class Shop {
  constructor(@Autowired(RabbitTemplate) private readonly rabbit: RabbitTemplate) {}

  place(): Promise<void> {
    return this.rabbit.convertAndSend('orders', 'placed', new Order(), { delay: HALF_AN_HOUR });
  }

  @RabbitListener({ bindings: { queue: 'due', exchange: { name: 'orders', delayed: true }, key: 'placed' } })
  check(@Payload(Order) _order: Order): void {}
}

/** Times whole tests, each with its start and its stop, and counts the handles that they leave. */
export async function cycles(
  count: number,
  withOrder: boolean,
): Promise<{ value: number; CPU: number; leaked: number }> {
  const cycle = async (): Promise<number> => {
    const start = performance.now();
    const test = await RabbitTest.start({ components: [Shop] });
    if (withOrder) {
      await test.get(Shop).place();
      await test.clock.advance(HALF_AN_HOUR);
      expectCount('handled', test.handled(Order).length, 1);
    }
    await test.close();
    return performance.now() - start;
  };
  // The first cycle loads what is loaded on first use.
  await cycle();
  const handlesBefore = await handles();
  const cpuBefore = process.cpuUsage();
  const times: number[] = [];
  while (times.length < count) times.push(await cycle());
  const { user, system } = process.cpuUsage(cpuBefore);
  return {
    value: percentile(times, 0.5),
    CPU: (user + system) / 1000 / count,
    leaked: (await handles()) - handlesBefore,
  };
}

/** A closed socket leaves the list a turn later. */
async function handles(): Promise<number> {
  await setTimeout(10);
  return process.getActiveResourcesInfo().length;
}
