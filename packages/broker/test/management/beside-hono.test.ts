import { getRequestListener } from '@hono/node-server';
import { Broker } from 'springhare/broker';
import { expect, onTestFinished, test } from 'vitest';
import { Api } from '../../../../test/contract/http/api.js';

/** An application that serves with Hono replaces the process's `Response`, which an embedded broker shares. */
async function startBesideHono() {
  const { Request, Response } = Object.getOwnPropertyDescriptors(globalThis);
  onTestFinished(() => void Object.defineProperties(globalThis, { Request, Response }));
  getRequestListener(() => undefined);
  const errors: string[] = [];
  const logger = { info() {}, warn() {}, error: (message) => errors.push(message) };
  const broker = await Broker.start({ port: 0, managementPort: 0, logger });
  onTestFinished(() => broker.close());
  const api = new Api(broker as any);
  const ask = (path: string, init = {}) =>
    fetch(broker.managementUrl + path, { headers: { authorization: api.authorization }, ...init });
  return { api, ask, errors };
}

test('answers of changing length arrive whole', async () => {
  const { api, ask } = await startBesideHono();
  const read = async (path: string) => (await ask(path)).text();
  const TAIL = '/api/springhare/tail/%2F/amq.topic?reader=a';
  await read(TAIL);
  await read('/metrics');
  await api.publish('amq.topic', 'k', 'hello');
  await expect.poll(() => read(TAIL)).toContain('"payload":"hello"');
  await ask('/api/queues/%2F/orders', { method: 'PUT' });
  expect(await read('/metrics/per-object')).toMatch(/queue="orders".*\nspringhare_delayed_messages 0\n$/s);
});

test('a failed health check keeps its status, and a replay logs no error', async () => {
  const { ask, errors } = await startBesideHono();
  expect((await ask('/api/health/checks/port-listener/1')).status).toBe(503);
  await ask('/api/queues/%2F/orders.parked', { method: 'PUT' });
  const replay = await ask('/api/springhare/parked/%2F/orders.parked/replay', {
    method: 'POST',
    body: '{"all":true}',
    headers: { authorization: `Basic ${btoa('guest:guest')}`, accept: 'application/x-ndjson' },
  });
  expect(await replay.text()).toContain('"replayed":0');
  expect(errors).toEqual([]);
});
