import { expect } from 'vitest';
import { Binding, Queue, TopicExchange } from '#client';
import type { Api } from '../http/api.js';
import { connect } from './setup.js';

export const PARKED = 'springhare.delay.parked';
export const COPIES = 'springhare.delay.copies';

/** A client that has declared the exchange `shop`, from which the key `due` leads to the queue `orders`. */
export async function shop(api: Api, { queue = {}, exchange = {}, url = api.amqpUrl, ...options } = {} as any) {
  const client = connect(url, options);
  await client.admin.declare(new TopicExchange('shop', exchange), new Queue('orders', queue), bind('orders', 'due'));
  const later = (payload, delay, { key = 'due', ...more } = {} as any) =>
    client.template.convertAndSend('shop', key, payload, { delay, ...more });
  return { ...client, later };
}

export const bind = (destination: string, routingKey: string) =>
  new Binding({ exchange: 'shop', destination, routingKey });

/** What a client that knows nothing of Springhare gets from a queue, as it comes. */
export async function watch(api: Api, queue: string) {
  const channel = await (await api.connect()).createChannel();
  const seen: any[] = [];
  const note = (message) => message && seen.push({ ...message, body: String(message.content), at: Date.now() });
  await channel.consume(queue, note, { noAck: true });
  const until = (count: number, timeout = 30_000) =>
    expect.poll(() => seen.length, { timeout }).toBeGreaterThanOrEqual(count);
  return { seen, until, numbers: () => seen.map(({ body }) => Number(body)).sort((a, b) => a - b) };
}

export function policy(api: Api, definition: object, pattern = '.*') {
  return api.put('/policies/~/operator', { pattern, 'apply-to': 'queues', definition });
}

export async function ownQueues(api: Api): Promise<string[]> {
  const names = await api.names('/queues/~');
  return names.flatMap((name) => /^springhare\.delay\.(.*)/.exec(name)?.[1] ?? []);
}

export function urlOf(api: Api, { username }: Api): string {
  return Object.assign(new URL(api.amqpUrl), { username, password: encodeURIComponent('pä:ss') }).href;
}
