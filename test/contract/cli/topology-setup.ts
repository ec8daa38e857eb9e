import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { connect as connectPlainly } from 'amqplib';
import { expect, onTestFinished } from 'vitest';
import { Binding, type Declarable, Queue, resolveClientOptions, TopicExchange } from '#client';
import { ManagementApi } from '../../../packages/cli/src/remote/management-api.js';
import { applyDifference, requireSafe } from '../../../packages/cli/src/topology/apply.js';
import { findDifference } from '../../../packages/cli/src/topology/difference.js';
import { differenceAsJson } from '../../../packages/cli/src/topology/show.js';
import { connect } from '../client/setup.js';
import type { Api } from '../http/api.js';

/** A program that declares `shop({ quorum: true })`. */
export const ORDERS_MODULE = join(import.meta.dirname, 'fixtures/orders.mjs');

export const bind = (destination: string, routingKey: string, exchange = 'shop', more = {}) =>
  new Binding({ exchange, destination, routingKey, ...more });

export const shop = (options = {}) => [
  new TopicExchange('shop'),
  new Queue('orders', options),
  bind('orders', 'order.*'),
];

/** The commands' work, without the process that loading a module takes. */
export function topologyFor(api: Api) {
  const remote = (url = api.amqpUrl) => ({ url, managementUrl: api.target.managementUrl });
  const find = (declarables: Declarable[], settings = {}, listeners: any[] = [], url?: string) =>
    findDifference(
      { declarables, listeners, settings: resolveClientOptions(settings) },
      new ManagementApi(remote(url)),
    );
  return {
    diff: async (...args: Parameters<typeof find>): Promise<any> => differenceAsJson(await find(...args)),

    async apply(declarables: Declarable[], more: { url?: string; dropTemporary?: boolean } = {}) {
      const difference = await find(declarables, {}, [], more.url);
      await requireSafe(difference, { ...remote(), ...more });
      return applyDifference(difference, { ...remote(), ...more });
    },

    /** A user of this vhost alone, with a password that amqplib can read from a URL. */
    async plainUser(permissions = { configure: '.*', write: '.*', read: '.*' }) {
      const { username } = await api.user('', permissions);
      await api.put(`/users/${username}`, { password: 'plain', tags: '' });
      return { username, url: Object.assign(new URL(api.amqpUrl), { username, password: 'plain' }).href };
    },

    /** Declares what an earlier version of the application did, and sends numbered orders. */
    async given(declarables: Declarable[], orders = 0) {
      const { admin, factory } = connect(api.amqpUrl);
      await admin.declare(...declarables);
      await factory.close();
      const connection = await api.connect();
      const channel = await connection.createConfirmChannel();
      for (let number = 0; number < orders; number++) {
        channel.publish('shop', 'order.placed', Buffer.from(`old ${number}`), { persistent: true });
        if (number % 5000 === 4999) await channel.waitForConfirms();
      }
      await channel.waitForConfirms();
      await connection.close();
    },

    /** Takes all that a queue holds, as a client that knows nothing of Springhare. */
    async takeAll(queue = 'orders') {
      const connection = await api.connect();
      const channel = await connection.createChannel();
      const { messageCount } = await channel.checkQueue(queue);
      const taken: any[] = [];
      await channel.prefetch(1000);
      const { consumerTag } = await channel.consume(queue, (message) => {
        taken.push({ ...message, body: String(message!.content) });
        channel.ack(message!);
      });
      await expect.poll(() => taken.length, { timeout: 120_000 }).toBeGreaterThanOrEqual(messageCount);
      await channel.cancel(consumerTag);
      await channel.close();
      await connection.close();
      return taken;
    },

    /** All that an apply may change, and must leave tidy. */
    async snapshot() {
      return {
        queues: await api.read('/queues/~?columns=name,type,arguments'),
        exchanges: await api.read('/exchanges/~?columns=name,type,arguments'),
        bindings: await api.read('/bindings/~'),
        permissions: await api.read('/vhosts/~/permissions'),
        users: (await api.names('/users')).filter((name) => name.endsWith(api.vhost)),
      };
    },
  };
}

/** Sends numbered messages that are not mandatory, and after any refusal goes on with the next on a new connection. */
export function keepPublishing(url: string, label: string, exchange: string, key: string, burst = 5) {
  const confirmed: string[] = [];
  let [next, stopped] = [0, false];
  const session = async () => {
    const connection = await connectPlainly(url, { noDelay: true });
    const ended = new Promise((resolve) => connection.on('error', () => {}).once('close', resolve));
    try {
      const channel = (await connection.createConfirmChannel()).on('error', () => {});
      const send = (body: string) =>
        new Promise((resolve, reject) =>
          channel.publish(exchange, key, Buffer.from(body), { persistent: true }, (error) =>
            error ? reject(error) : resolve(confirmed.push(body)),
          ),
        );
      while (!stopped) {
        await Promise.all(Array.from({ length: burst }, async () => send(`${label} ${next++}`)));
        await setTimeout(5);
      }
    } finally {
      await Promise.race([connection.close().catch(() => {}), ended]);
    }
  };
  const running = (async () => {
    while (!stopped) await session().catch(() => setTimeout(50));
  })();
  const stop = () => {
    stopped = true;
    return running;
  };
  onTestFinished(stop);
  return {
    confirmed,
    stop,
    confirmsMore: (before = confirmed.length) => expect.poll(() => confirmed.length).toBeGreaterThan(before),
  };
}

/** Compares a queue's bodies, such as `old 7`, with those that were confirmed. Order is that of each sender's first copies. */
export function audit(bodies: string[], confirmed: string[]) {
  const distinct = new Set(bodies);
  const latest = new Map<string, number>();
  const overtaken = [...distinct].filter((body) => {
    const [label, number] = body.split(' ') as [string, string];
    if (Number(number) < (latest.get(label) ?? 0)) return true;
    latest.set(label, Number(number));
    return false;
  });
  return {
    lost: confirmed.filter((body) => !distinct.has(body)),
    overtaken,
    duplicates: bodies.length - distinct.size,
  };
}

export const oldOrders = (count: number) => Array.from({ length: count }, (_, number) => `old ${number}`);
