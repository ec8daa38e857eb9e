import { failureQueuesOf, graphOf, readJson, traceInMirror } from '#broker/management';
import { WAITING_QUEUE } from '#conventions';
import type { Outlines, RemoteOutline } from './outlines.js';
import type { Call, Routes } from './routes.js';

/** The pages that need only RabbitMQ's lists, and touch no message. */
export function outlineRoutes(routes: Routes, outlines: Outlines): void {
  const outlineOf = (call: Call): Promise<RemoteOutline> => outlines.of(call.operator, call.param('vhost'));

  routes.addForRabbitMq('GET', '/springhare/topology/:vhost', async (call) => {
    const [outline, consumers] = await Promise.all([
      outlineOf(call),
      outlines.consumersIn(call.operator, call.param('vhost')),
    ]);
    return graphOf(outline, (queue) => consumers.get(queue) ?? [], call.query);
  });
  routes.addForRabbitMq('POST', '/springhare/trace/:vhost/:exchange', async (call) => {
    const name = call.param('exchange');
    return traceInMirror(await outlineOf(call), name === 'amq.default' ? '' : name, await readJson(call.request));
  });
  routes.addForRabbitMq('GET', '/springhare/parked/:vhost', async (call) => failureQueuesOf(await outlineOf(call)));
  routes.addForRabbitMq('GET', '/springhare/delay-counts/:vhost', async (call) => delayCountsOf(await outlineOf(call)));
}

function delayCountsOf({ queues, exchanges }: RemoteOutline): object[] {
  const waiting = queues
    .filter(
      ({ name, settings }) =>
        WAITING_QUEUE.test(name) && settings.messageTtl < Infinity && settings.deadLetterExchange !== undefined,
    )
    .sort((a, b) => a.settings.messageTtl - b.settings.messageTtl)
    .map(({ name, ready, unacked, settings }) => ({
      kind: 'queue',
      name,
      messages: ready + unacked,
      longest_wait: settings.messageTtl,
    }));
  const held = exchanges.map(({ name, delayed }) => ({
    kind: 'exchange',
    name,
    messages: delayed,
    longest_wait: null,
  }));
  return [...waiting, ...held].filter(({ messages }) => messages > 0);
}
