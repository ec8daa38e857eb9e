import { expectCount } from '../../harness/index.js';
import { Arrivals, during, keepInFlight, type Speed, stopwatch } from '../shared/meter.js';
import { createOrder, expectInstance, type Order } from '../shared/order.js';
import { withChannel } from '../shared/queue.js';
import { type Closable, type Driver, guarantees, type Receipt, type Settings } from './drivers/driver.js';

/** The name of a module in `drivers/`. A process loads only the library that it measures. */
export type Library =
  'springhare' | 'springhare-nest' | 'checked' | 'golevelup' | 'nest' | 'rabbitmq-client' | 'amqplib';

const WARM_UP_MS = 1000;
const MEASURED_MS = 1500;
const SENDS_IN_FLIGHT = 256;

let listener: Closable;
let arrivals: Arrivals;

async function load(library: Library): Promise<Driver> {
  return (await import(`./drivers/${library}.js`)).default;
}

/** Fills the queue through amqplib, so that every library consumes messages with the same properties. */
export async function fill(library: Library, { url, queue, typed, check }: Settings, total: number): Promise<void> {
  const { wrap = (order: Order): unknown => order } = await load(library);
  const ordinary = typed || check ? { __TypeId__: 'Order' } : {};
  const headers = check?.contract ? { __TypeId__: 'OrderPlaced', 'x-contract-version': 1 } : ordinary;
  await withChannel(url, async (channel) => {
    for (let id = 0; id < total; id++) {
      channel.sendToQueue(queue, Buffer.from(JSON.stringify(wrap(createOrder(id)))), { ...guarantees(), headers });
      if (id % 2000 === 0) await channel.waitForConfirms();
    }
    await channel.waitForConfirms();
  });
}

export async function listen(library: Library, settings: Settings, total: number): Promise<void> {
  arrivals = new Arrivals(total);
  listener = await (await load(library)).listen(settings, (order) => {
    if (settings.typed) expectInstance(order);
    arrivals.add(order.id);
  });
}

export async function finishListening(): Promise<Speed> {
  const speed = await arrivals.speed;
  await stop();
  arrivals.verify();
  return speed;
}

export async function answer(library: Library, settings: Settings): Promise<void> {
  listener = await (await load(library)).answer(settings, ({ id }): Receipt => ({ id }));
}

export async function stop(): Promise<void> {
  await listener.close();
}

async function timeAfterWarmUp(
  inFlight: number,
  operation: (id: number) => Promise<unknown>,
): Promise<{ speed: Speed; total: number }> {
  const warmUp = await keepInFlight(inFlight, during(WARM_UP_MS), operation);
  const stopTiming = stopwatch();
  const measured = await keepInFlight(inFlight, during(MEASURED_MS), operation);
  return { speed: stopTiming(measured), total: warmUp + measured };
}

export async function sendForAWhile(library: Library, settings: Settings): Promise<{ speed: Speed; total: number }> {
  const sender = await (await load(library)).connect(settings);
  const outcome = await timeAfterWarmUp(SENDS_IN_FLIGHT, (id) => sender.send(createOrder(id)));
  await sender.close();
  return outcome;
}

export async function sendAll(library: Library, settings: Settings, total: number): Promise<void> {
  const sender = await (await load(library)).connect(settings);
  await keepInFlight(
    SENDS_IN_FLIGHT,
    (started) => started < total,
    (id) => sender.send(createOrder(id)),
  );
  await sender.close();
}

export async function requestForAWhile(library: Library, settings: Settings, inFlight: number): Promise<Speed> {
  const sender = await (await load(library)).connect(settings);
  const { speed } = await timeAfterWarmUp(inFlight, async (id) =>
    expectCount('as the id of a reply', (await sender.request(createOrder(id))).id, id),
  );
  await sender.close();
  return speed;
}

/** Empties the queue, and counts the orders in its batches. */
export function countBatched({ url, queue }: Settings): Promise<number> {
  return withChannel(url, async (channel) => {
    let total = 0;
    for (;;) {
      const message = await channel.get(queue, { noAck: true });
      if (!message) return total;
      total += message.properties.headers?.amqp_batchSize ?? 1;
    }
  });
}
