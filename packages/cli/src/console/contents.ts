import { badRequest, countIn, type OutlineQueue } from '#broker/management';
import { type Channel, hasCode, type QueueInfo, takeBatch } from '#client';
import { withChannel } from '../remote/client.js';
import { path } from '../remote/management-api.js';
import { readQueue } from './outlines.js';
import type { Call, Routes } from './routes.js';

const PATH = '/springhare/contents/:vhost';
const ROUND = 5000;

/** Counts for a question to the user, and a purge that takes no more than was counted. */
export function contentsRoutes(routes: Routes): void {
  routes.addForRabbitMq('GET', PATH, async ({ operator: { api }, param }) => {
    const sum = (all: Record<string, number | undefined>[], key: string): number =>
      all.reduce((total, item) => total + (item[key] ?? 0), 0);
    const [queues, exchanges] = await Promise.all([
      api.get<{ messages?: number }[]>(path`/queues/${param('vhost')}?columns=name,messages`),
      api.get<{ messages_delayed?: number }[]>(path`/exchanges/${param('vhost')}?columns=name,messages_delayed`),
    ]);
    return { queues: queues.length, messages: sum(queues, 'messages'), delayed: sum(exchanges, 'messages_delayed') };
  });
  routes.addForRabbitMq('GET', `${PATH}/:queue`, async (call) => {
    const { ready, unacked, consumers } = await currentQueue(call);
    return { ready, unacked, consumers };
  });
  routes.addForRabbitMq('DELETE', `${PATH}/:queue`, async (call) => {
    const [vhost, queue] = [call.param('vhost'), call.param('queue')];
    const { type, auto_delete } = await call.operator.api.get<{ type: string; auto_delete: boolean }>(
      path`/queues/${vhost}/${queue}?columns=type,auto_delete`,
      `queue '${queue}'`,
    );
    if (type === 'stream') throw badRequest('A stream cannot be purged.');
    const limit = countIn(call.query, 'limit', 0);
    const round = auto_delete ? discardOne : discardRound;
    return {
      discarded: await withChannel(call.operator.optionsIn(vhost), (channel) => discard(channel, queue, limit, round)),
    };
  });
}

/** The path's queue. The HTTP API's counts are seconds old, so those that AMQP can tell come from there. */
export async function currentQueue({ operator, param }: Call): Promise<OutlineQueue> {
  const [vhost, name] = [param('vhost'), param('queue')];
  const listed = await readQueue(operator.api, vhost, name);
  const info = await withChannel(operator.optionsIn(vhost), (channel) => channel.checkQueue(name)).catch(
    (error: unknown) =>
      // It is another connection's own.
      hasCode(error, 'RESOURCE_LOCKED') ? undefined : Promise.reject(error),
  );
  return info ? { ...listed, ready: info.messageCount, consumers: info.consumerCount } : listed;
}

/** A purge would also take what has arrived since the count, so the first messages are consumed, and no others. */
async function discard(channel: Channel, queue: string, limit: number, round: typeof discardRound): Promise<number> {
  let discarded = 0;
  const check = (): Promise<QueueInfo> => channel.checkQueue(queue);
  for (let { messageCount } = await check(); discarded < limit && messageCount > 0; { messageCount } = await check()) {
    const taken = await round(channel, queue, Math.min(ROUND, limit - discarded, messageCount));
    if (taken === 0) break;
    discarded += taken;
  }
  return discarded;
}

async function discardRound(channel: Channel, queue: string, count: number): Promise<number> {
  let lastTag = 0;
  const taken = await takeBatch(channel, queue, count, ({ properties }) => {
    lastTag = properties.deliveryTag as number;
  });
  if (taken > 0) channel.ack(lastTag, true);
  return taken;
}

/** For an auto-delete queue, which would go with its last consumer. */
async function discardOne(channel: Channel, queue: string): Promise<number> {
  const message = await channel.get(queue);
  if (message) channel.ack(message.properties.deliveryTag as number);
  return message ? 1 : 0;
}
