import { expect, it } from 'vitest';
import { useApi } from './api.js';

const api = useApi();
const ID = '9007199254740993';
const MOST = '9223372036854775807';

const getText = async (queue: string) =>
  (await api.post(`/queues/~/${queue}/get`, { count: 1, ackmode: 'ack_requeue_false', encoding: 'auto' })).text;

it('keeps the digits of headers and of the timestamp through a publish and a get', async () => {
  await api.queue('q');
  const properties = `{"timestamp":${ID},"headers":{"id":${ID},"least":-9223372036854775808,"in":[{"whole":2.0}]}}`;
  const message = `{"routing_key":"q","payload":"","payload_encoding":"string","properties":${properties}}`;
  expect((await api.post('/exchanges/~/amq.default/publish', message)).body).toEqual({ routed: true });
  const text = await getText('q');
  for (const part of [`"timestamp":${ID}`, `"id":${ID}`, '"least":-9223372036854775808', '"whole":2.0'])
    expect(text).toContain(part);
});

it('keeps the digits and types of arguments and policies through an export and an import', async () => {
  await api.put('/queues/~/q', `{"durable":true,"arguments":{"x-max-length-bytes":${MOST}}}`);
  await api.put('/policies/~/p', `{"pattern":"^q","priority":${ID},"definition":{"max-length":${MOST}}}`);
  await api.post('/bindings/~/e/amq.headers/q/q', `{"arguments":{"id":${ID},"rate":2.0}}`);
  const exported = (await api.get('/definitions/~')).text;
  await Promise.all([api.delete('/queues/~/q'), api.delete('/policies/~/p')]);

  expect((await api.post('/definitions/~', exported)).status).toBe(204);
  const { text } = await api.get('/definitions/~');
  for (const part of [`"x-max-length-bytes":${MOST}`, `"max-length":${MOST}`, `"priority":${ID}`, `"id":${ID}`])
    expect(text).toContain(part);
  const channel = await (await api.connect()).createConfirmChannel();
  for (const id of [BigInt(ID) - 1n, BigInt(ID)]) {
    const headers = { id: { '!': 'long', value: id }, rate: { '!': 'double', value: 2 } };
    channel.publish('amq.headers', '', Buffer.from(String(id)), { headers });
  }
  await channel.waitForConfirms();
  expect((await api.take('q')).map(({ payload }) => payload)).toEqual([ID]);
});
