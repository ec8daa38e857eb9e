import { RabbitApplication, RabbitTemplate } from 'springhare';
import { expectCount } from '../../harness/index.js';
import { listenerOn, startApplication } from '../shared/application.js';
import { Arrivals, keepInFlight } from '../shared/meter.js';
import { createOrder, Order } from '../shared/order.js';
import type { Place } from '../shared/queue.js';

const IN_FLIGHT = 256;
/** The order with this remainder fails once, so that retries are part of the traffic. */
const FAILING = 2;

let app: RabbitApplication;
let arrivals: Arrivals;
const failed = new Set<number>();

function handle({ id }: Order): number {
  if (id % 10_000 === FAILING && !failed.delete(id)) {
    failed.add(id);
    throw new Error('This order fails its first attempt.');
  }
  arrivals.add(id);
  return id;
}

export async function start({ url, queue }: Place): Promise<void> {
  const listener = listenerOn({ queues: [queue], concurrency: 50, retry: { initialInterval: 10 } }, Order, handle);
  app = await startApplication(url, [listener], 'error');
}

/** Runs sends, requests, delays and retries, waits for them all, and gives the megabytes that then stay in use. */
export async function run({ queue }: Place, total: number): Promise<number> {
  const template = app.get(RabbitTemplate);
  const send = async (id: number): Promise<void> => {
    const order = createOrder(id);
    if (id % 10 === 0) expectCount('as a reply', Number(await template.convertSendAndReceive('', queue, order)), id);
    else await template.convertAndSend('', queue, order, { delay: id % 100 === 1 ? 1 + (id % 499) : undefined });
  };
  arrivals = new Arrivals(total);
  await keepInFlight(IN_FLIGHT, (started) => started < total, send);
  await arrivals.speed;
  arrivals.verify();
  globalThis.gc?.();
  const { heapUsed, external } = process.memoryUsage();
  return (heapUsed + external) / 1e6;
}

export function stop(): Promise<void> {
  return app.close();
}
