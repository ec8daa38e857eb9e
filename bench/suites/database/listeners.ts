import { setTimeout as sleep } from 'node:timers/promises';
import { Autowired, Database, RabbitHandler, RabbitTemplate, Saga, type SagaInstance, StartsSaga } from 'springhare';
import { RabbitTest } from 'springhare/testing';
import { expectCount, percentile } from '../../harness/index.js';
import { listenerOn, startApplication } from '../shared/application.js';
import { Arrivals, keepInFlight, type Speed } from '../shared/meter.js';
import { createOrder, Order } from '../shared/order.js';
import { AT_ONCE, inTransaction, now, poolOn, type Site, startOn } from './site.js';

const WARM_UP = 20;

/** Milliseconds from the call of `commit`, so with its flush, to the handler. Transactions are 10 to 30 ms apart. */
export async function latency(
  site: Site,
  isJoined: boolean,
  count: number,
): Promise<Record<'value' | '99th percentile', number>> {
  const total = WARM_UP + count;
  const arrivals = new Arrivals(total);
  const times: number[] = [];
  const committing: number[] = [];
  const listener = listenerOn({ queues: [site.queue] }, Order, ({ id }) => {
    if (id >= WARM_UP) times.push(now() - (committing[id] as number));
    arrivals.add(id);
  });
  const app = await startOn(site, [listener]);
  const [database, template, pool] = [app.get(Database), app.get(RabbitTemplate), poolOn(site)];
  for (let id = 0; id < total; id++) {
    const send = async (): Promise<void> => {
      await template.convertAndSend('', site.queue, createOrder(id));
      committing[id] = now();
    };
    await (isJoined ? inTransaction(pool, (client) => database.join(client, send)) : database.transaction(send));
    await sleep(10 + Math.random() * 20);
  }
  await arrivals.speed;
  arrivals.verify();
  return { value: percentile(times, 0.5), '99th percentile': percentile(times, 0.99) };
}

class Progress {
  steps = 0;
}

function sagaOn(queue: string, handle: (order: Order) => unknown): object {
  @Saga({ queues: [queue], concurrency: AT_ONCE, key: (order: Order) => order.id % 1000, state: Progress })
  class Steps {
    @StartsSaga()
    @RabbitHandler(Order)
    async step(order: Order, saga: SagaInstance<Progress>): Promise<void> {
      saga.state.steps++;
      await handle(order);
    }
  }
  return Steps;
}

/** Drains a full queue. An inbox listener writes a row for each order, and a saga changes the state of one of 1,000. */
export async function consume(site: Site, kind: 'inbox' | 'saga', total: number): Promise<Speed> {
  const [template, pool] = [(await startApplication(site.url)).get(RabbitTemplate), poolOn(site)];
  await pool.query('create table orders (id integer primary key)');
  await keepInFlight(
    1000,
    (started) => started < total,
    (id) => template.convertAndSend('', site.queue, createOrder(id)),
  );
  const arrivals = new Arrivals(total);
  let database: Database;
  class Wiring {
    constructor(@Autowired(Database) given: Database) {
      database = given;
    }
  }
  const listener =
    kind === 'saga'
      ? sagaOn(site.queue, ({ id }) => arrivals.add(id))
      : listenerOn({ queues: [site.queue], inbox: true, concurrency: AT_ONCE }, Order, async ({ id }) => {
          await database.query('insert into orders values ($1)', [id]);
          arrivals.add(id);
        });
  const app = await startOn(site, [Wiring, listener]);
  const speed = await arrivals.speed;
  await app.close();
  arrivals.verify();
  const { rows } = await pool.query(
    kind === 'saga'
      ? "select sum(substring(state from '\\d+')::int)::int as count from springhare.sagas"
      : 'select count(*)::int from orders',
  );
  expectCount('committed changes', rows[0].count, total);
  return speed;
}

/** The median start of a test with an inbox listener, and its stop, which cleans the tables. The first is left out. */
export async function startTests(count: number): Promise<Record<'value' | 'stop', number>> {
  const components = [listenerOn({ queuesToDeclare: 'orders', inbox: true }, Order, () => {})];
  const [starts, stops]: [number[], number[]] = [[], []];
  while (starts.length <= count) {
    const began = now();
    const test = await RabbitTest.start({ components, database: true });
    starts.push(now() - began);
    await test.get(RabbitTemplate).convertAndSend('', 'orders', createOrder(0));
    await test.idle();
    expectCount('handled', test.handled(Order).length, 1);
    const stopping = now();
    await test.close();
    stops.push(now() - stopping);
  }
  return { value: percentile(starts.slice(1), 0.5), stop: percentile(stops.slice(1), 0.5) };
}
