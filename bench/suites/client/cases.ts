import { deepStrictEqual } from 'node:assert';
import { BindingBuilder, DirectExchange, Queue, RabbitAdmin, RabbitTemplate } from 'springhare';
import { expectCount, percentile } from '../../harness/index.js';
import { listenerOn, startApplication } from '../shared/application.js';
import { Arrivals, atRate, keepInFlight, type Speed, stopwatch } from '../shared/meter.js';
import { createOrder, expectInstance, Order } from '../shared/order.js';
import { type Place, withChannel } from '../shared/queue.js';
import { SAMPLES, type SampleName } from './payloads.js';

type Spread = { value: number; '99th percentile': number };

function spread(milliseconds: ArrayLike<number>): Spread {
  return { value: percentile(milliseconds, 0.5), '99th percentile': percentile(milliseconds, 0.99) };
}

/** The median milliseconds from the call to send until the handler has the payload, one message at a time. */
export async function roundTrip({ url, queue }: Place, name: SampleName, size: number): Promise<number> {
  const { payload, type, headers } = SAMPLES[name](size);
  let arrive: (received: unknown) => void;
  const app = await startApplication(url, [listenerOn({ queues: [queue] }, type, (received) => arrive(received))]);
  const times: number[] = [];
  const deadline = performance.now() + 1000;
  while (times.length < 7 || performance.now() < deadline) {
    const arrival = new Promise((resolve) => {
      arrive = resolve;
    });
    const started = performance.now();
    const sent = app.get(RabbitTemplate).convertAndSend('', queue, payload, { headers });
    const received = await arrival;
    times.push(performance.now() - started);
    await sent;
    if (times.length === 1) deepStrictEqual(received, payload);
  }
  await app.close();
  return percentile(times, 0.5);
}

/** Milliseconds for an application to declare and consume a queue for each of its listeners. */
export async function startListeners({ url, queue }: Place, count: number): Promise<number> {
  const names = Array.from({ length: count }, (_, index) => `${queue}.${index}`);
  const arrivals = new Arrivals(count);
  const listeners = names.map((name) =>
    listenerOn({ id: name, queuesToDeclare: [new Queue(name)] }, Order, ({ id }) => arrivals.add(id)),
  );
  const started = performance.now();
  const app = await startApplication(url, listeners);
  const elapsed = performance.now() - started;
  await Promise.all(names.map((name, id) => app.get(RabbitTemplate).convertAndSend(name, createOrder(id))));
  await arrivals.speed;
  await app.close();
  arrivals.verify();
  await withChannel(url, (channel) => Promise.all(names.map((name) => channel.deleteQueue(name))));
  return elapsed;
}

export async function poll({ url, queue }: Place, total: number): Promise<Speed> {
  const app = await startApplication(url);
  const template = app.get(RabbitTemplate);
  await keepInFlight(
    256,
    (started) => started < total,
    (id) => template.convertAndSend(queue, createOrder(id)),
  );
  const stop = stopwatch();
  const ids = new Set<number>();
  for (let count = 0; count < total; count++) {
    const order = (await template.receiveAndConvert(queue, { type: Order })) as Order;
    expectInstance(order);
    ids.add(order.id);
  }
  const speed = stop(total);
  await app.close();
  expectCount('distinct messages', ids.size, total);
  return speed;
}

/** An application that notes how long after its due time each order reaches the handler. */
async function timeArrivals(
  { url, queue }: Place,
  total: number,
  send: (template: RabbitTemplate, due: Float64Array, admin: RabbitAdmin) => Promise<unknown>,
): Promise<Float64Array> {
  const due = new Float64Array(total);
  const lateness = new Float64Array(total);
  const arrivals = new Arrivals(total);
  const listener = listenerOn({ queues: [queue] }, Order, ({ id }) => {
    lateness[id] = performance.now() - (due[id] as number);
    arrivals.add(id);
  });
  const app = await startApplication(url, [listener]);
  await send(app.get(RabbitTemplate), due, app.get(RabbitAdmin));
  await arrivals.speed;
  await app.close();
  arrivals.verify();
  return lateness;
}

const LONGEST_DELAY_MS = 4000;

/** Sends random delays, 200 a second, to a delayed exchange. None may be early or lost. */
export async function delayLateness(place: Place, total: number): Promise<Spread> {
  const exchange = new DirectExchange(`${place.queue}.delayed`, { delayed: true });
  const lateness = await timeArrivals(place, total + 1, async (template, due, admin) => {
    await admin.declareExchange(exchange);
    await admin.declareBinding(BindingBuilder.bind(new Queue(place.queue)).to(exchange).with('key'));
    const send = (id: number, delay: number): Promise<void> => {
      due[id] = performance.now() + delay;
      return template.convertAndSend(exchange.name, 'key', createOrder(id), { delay });
    };
    // The first send declares the ladder, where one is needed, and is left out of the figures.
    await send(total, LONGEST_DELAY_MS);
    await atRate(200, total, (id) => send(id, 1 + Math.floor(Math.random() * LONGEST_DELAY_MS)));
  });
  await withChannel(place.url, (channel) => channel.deleteExchange(exchange.name));
  expectCount('early messages', lateness.filter((late) => late < 0).length, 0);
  return spread(lateness.subarray(0, total));
}

/** Milliseconds from send to handler at a steady rate, for four seconds, of which the first is left out. */
export async function latency(place: Place, perSecond: number): Promise<Spread> {
  const lateness = await timeArrivals(place, 4 * perSecond, (template, due) =>
    atRate(perSecond, due.length, (id) => {
      due[id] = performance.now();
      return template.convertAndSend(place.queue, createOrder(id));
    }),
  );
  return spread(lateness.subarray(perSecond));
}
