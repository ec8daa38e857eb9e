import { describe, expect, it } from 'vitest';
import { rabbitmqVersion } from '../../support/target.js';
import { useApi } from './api.js';

const api = useApi();
const old = rabbitmqVersion?.startsWith('3.');
const notFound = { status: 404, body: { error: 'Object Not Found', reason: 'Not Found' } };
const badRequest = (reason) => ({
  status: 400,
  body: { error: 'bad_request', reason: expect.stringContaining(reason) },
});

describe('queues', () => {
  it('declares, shows and deletes a queue whose name needs escaping', async () => {
    const name = 'a/b %41+é?';
    const path = `/queues/~/${encodeURIComponent(name)}`;
    expect((await api.queue(name, { 'x-message-ttl': 60_000 })).status).toBe(201);
    expect((await api.queue(name, { 'x-message-ttl': 60_000 })).status).toBe(204);
    expect(await api.read(path)).toMatchObject({
      name,
      vhost: api.vhost,
      type: 'classic',
      durable: true,
      auto_delete: false,
      exclusive: false,
      arguments: { 'x-message-ttl': 60_000 },
    });
    expect((await api.delete(path)).status).toBe(204);
    expect(await api.get(path)).toMatchObject(notFound);
    expect(await api.delete(path)).toMatchObject(notFound);
  });

  it('declares what an AMQP client can declare again', async () => {
    await api.put('/queues/~/q', { durable: 'true', arguments: { 'x-max-length': 5 } });
    const channel = await (await api.connect()).createChannel();
    expect(await channel.assertQueue('q', { maxLength: 5 })).toMatchObject({ queue: 'q' });
  });

  it('refuses a declaration that differs, is invalid or is not JSON', async () => {
    await api.queue('q', { 'x-message-ttl': 1000 });
    expect(await api.queue('q')).toMatchObject(badRequest("inequivalent arg 'x-message-ttl'"));
    expect(await api.queue('r', { 'x-message-ttl': 'soon' })).toMatchObject(badRequest("invalid arg 'x-message-ttl'"));
    expect(await api.put('/queues/~/r', '{x')).toMatchObject(badRequest('not_json'));
    expect((await api.put('/queues/~/r', { durable: 'maybe' })).status).toBeGreaterThanOrEqual(400);
    expect((await api.queue('amq.reserved')).status).toBe(401);
    expect(await api.names('/queues/~')).toEqual(['q']);
  });

  it('answers 404 for a missing vhost', async () => {
    expect(await api.get('/queues/no-such-vhost')).toMatchObject(notFound);
    expect((await api.put('/queues/no-such-vhost/q')).status).toBe(404);
  });

  it('keeps a queue with messages under if-empty, and purges it', async () => {
    await api.queue('q');
    await api.publish('', 'q', 'x');
    expect(await api.delete('/queues/~/q?if-empty=true')).toMatchObject(badRequest('not empty'));
    expect((await api.delete('/queues/~/q/contents')).status).toBe(204);
    expect((await api.delete('/queues/~/q?if-empty=true')).status).toBe(204);
  });

  it("does not delete a connection's exclusive queue", async () => {
    await (await (await api.connect()).createChannel()).assertQueue('mine', { exclusive: true });
    expect(await api.delete('/queues/~/mine')).toMatchObject(badRequest('exclusive access'));
  });
});

describe('exchanges', () => {
  it('lists the built-in exchanges', async () => {
    expect(await api.names('/exchanges/~')).toEqual(expect.arrayContaining(['', 'amq.direct', 'amq.topic']));
    expect(await api.read('/exchanges/~/amq.default')).toMatchObject({ name: '', type: 'direct', durable: true });
    expect((await api.delete('/exchanges/~/amq.direct')).status).toBe(401);
  });

  it('declares, shows and deletes an exchange', async () => {
    const exchange = { type: 'topic', durable: true, internal: true, arguments: { 'alternate-exchange': 'other' } };
    expect((await api.put('/exchanges/~/e', exchange)).status).toBe(201);
    expect((await api.put('/exchanges/~/e', exchange)).status).toBe(204);
    expect(await api.read('/exchanges/~/e')).toMatchObject({ name: 'e', auto_delete: false, ...exchange });
    expect(await api.put('/exchanges/~/e', { ...exchange, type: 'fanout' })).toMatchObject(badRequest("arg 'type'"));
    expect((await api.delete('/exchanges/~/e')).status).toBe(204);
    expect(await api.delete('/exchanges/~/e')).toMatchObject(notFound);
  });

  it.skipIf(old)('refuses an unknown type', async () => {
    expect(await api.put('/exchanges/~/e', { type: 'odd' })).toMatchObject(badRequest("unknown exchange type 'odd'"));
  });
});

describe('bindings', () => {
  it.each([
    [{}, '~'],
    [{ routing_key: 'a.# b/~_%é*' }, 'a.%23+b%2F%7E_%25%C3%A9%2A'],
    [{ routing_key: 'k', arguments: { a: 1 } }, expect.stringMatching(/^k~[\w-]+$/)],
  ])('binds with %j, and unbinds at the location it was given', async (binding, properties_key) => {
    await api.queue('q');
    const created = await api.post('/bindings/~/e/amq.topic/q/q', binding);
    expect(created.status).toBe(201);
    const path = `/bindings/~/e/amq.topic/q/${created.headers.get('location')}`;
    const expected = { source: 'amq.topic', destination: 'q', destination_type: 'queue', properties_key, ...binding };
    expect(await api.read(path)).toMatchObject(expected);
    expect(await api.read('/bindings/~/e/amq.topic/q/q')).toMatchObject([expected]);
    expect((await api.delete(path)).status).toBe(204);
    expect(await api.delete(path)).toMatchObject(notFound);
  });

  it("lists bindings from either end, with the default exchange's", async () => {
    await api.queue('q');
    await api.put('/exchanges/~/e', { type: 'fanout' });
    await api.post('/bindings/~/e/amq.direct/e/e', { routing_key: 'k' });
    await api.post('/bindings/~/e/e/q/q');
    const implicit = { source: '', destination: 'q', routing_key: 'q', properties_key: 'q' };
    const toExchange = { source: 'amq.direct', destination: 'e', destination_type: 'exchange' };
    const toQueue = { source: 'e', destination: 'q' };
    expect(await api.read('/bindings/~')).toMatchObject([implicit, toExchange, toQueue]);
    expect(await api.read('/queues/~/q/bindings')).toMatchObject([implicit, toQueue]);
    expect(await api.read('/exchanges/~/e/bindings/source')).toMatchObject([toQueue]);
    expect(await api.read('/exchanges/~/e/bindings/destination')).toMatchObject([toExchange]);
    expect(await api.delete('/exchanges/~/e?if-unused=true')).toMatchObject(badRequest('in use'));
  });

  it('names the missing end of a binding', async () => {
    expect(await api.post('/bindings/~/e/amq.direct/q/gone')).toMatchObject({
      status: 404,
      body: { error: 'not_found', reason: `no queue 'gone' in vhost '${api.vhost}'` },
    });
  });
});

describe('lists', () => {
  const declare = () => Promise.all(['b1', 'a', 'B2', 'c'].map((name) => api.queue(name)));

  it('pages, filters and picks columns', async () => {
    await declare();
    expect(await api.read('/queues/~?page=2&page_size=1&name=b&columns=name,durable')).toEqual({
      items: [{ name: 'b1', durable: true }],
      page: 2,
      page_count: 2,
      page_size: 1,
      item_count: 1,
      filtered_count: 2,
      total_count: 4,
    });
    const { items } = await api.read('/queues/~?page=1&name=%5E[ac]$&use_regex=true&columns=name');
    expect(items).toEqual([{ name: 'a' }, { name: 'c' }]);
    expect(await api.read('/queues/~?page=1&name=zzz')).toMatchObject({ items: [], page_count: 0, page_size: 100 });
  });

  it('sorts by a nested field', async () => {
    await Promise.all([30, 100, 2].map((length) => api.queue(`q${length}`, { 'x-max-length': length })));
    expect(await api.names('/queues/~?sort=arguments.x-max-length&sort_reverse=true')).toEqual(['q100', 'q30', 'q2']);
  });

  it('refuses a page that cannot exist', async () => {
    await declare();
    expect(await api.get('/queues/~?page=9')).toMatchObject({ status: 400, body: { error: 'page_out_of_range' } });
    for (const query of ['page=0', 'page=1&page_size=501'])
      expect((await api.read(`/queues/~?${query}`)).error).toBe('invalid_pagination_parameters');
  });
});
