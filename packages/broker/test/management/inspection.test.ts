import { describe, expect, it } from 'vitest';
import { useApi } from '../../../../test/contract/http/api.js';

const api = useApi();
const own = (path: string) => api.read(`/springhare${path}`);
const exchange = (name: string, type: string, args = {}) => api.put(`/exchanges/~/${name}`, { type, arguments: args });
const bind = (source: string, target: string, routing_key = '', args = {}) =>
  api.post(`/bindings/~/e/${source}/${target}`, { routing_key, arguments: args });
const payloads = (messages) => messages.map((message) => message.payload);

describe('the message browser', () => {
  it('pages in delivery order, and leaves the queue as it was', async () => {
    await api.queue('q', { 'x-max-priority': 5 });
    for (const priority of [1, 5, 3]) await api.publish('', 'q', `p${priority}`, { priority });
    expect(await own('/messages/~/q?offset=1&limit=1')).toMatchObject({
      total: 3,
      offset: 1,
      items: [{ position: 1, payload: 'p3', properties: { priority: 3 } }],
    });
    expect(await api.take('q')).toMatchObject(['p5', 'p3', 'p1'].map((payload) => ({ payload, redelivered: false })));
  });

  it('cuts text between characters', async () => {
    await api.queue('q');
    await api.publish('', 'q', 'a€b');
    expect((await own('/messages/~/q?truncate=3')).items).toMatchObject([
      { payload: 'a', payload_encoding: 'string', payload_bytes: 5 },
    ]);
    expect((await api.get('/springhare/messages/~/q?limit=501')).status).toBe(400);
  });
});

describe('tracing', () => {
  const trace = async (name: string, routing_key: string, headers = {}) =>
    (await api.post(`/springhare/trace/~/${name}`, { routing_key, headers })).body;

  it('follows bindings and alternate exchanges, and publishes nothing', async () => {
    await Promise.all([api.queue('rest'), api.queue('paid'), exchange('other', 'fanout')]);
    await exchange('orders', 'direct', { 'alternate-exchange': 'other' });
    await Promise.all([
      bind('amq.topic', 'e/orders', 'order.*'),
      bind('orders', 'q/paid', 'x'),
      bind('other', 'q/rest'),
    ]);
    expect(await trace('amq.topic', 'order.new')).toMatchObject({
      routed: true,
      queues: ['rest'],
      reason: null,
      steps: [
        { exchange: 'amq.topic', via: 'publish', from: null, bindings: [{ destination: 'orders', matched: true }] },
        { exchange: 'orders', via: 'binding', bindings: [{ matched: false, reason: "'order.new' is not 'x'" }] },
        { exchange: 'other', via: 'alternate', from: 'orders', bindings: [{ destination: 'rest', matched: true }] },
      ],
    });
    expect(await api.take('rest')).toEqual([]);
    expect(await api.read('/exchanges/~/amq.topic')).not.toHaveProperty('message_stats');
  });

  it('says why a message would go nowhere', async () => {
    await api.queue('unpaid');
    await bind('amq.direct', 'q/unpaid', 'placed');
    await exchange('lonely', 'direct', { 'alternate-exchange': 'gone' });
    expect((await trace('amq.direct', 'plcaed')).reason).toBe(
      "No binding of exchange 'amq.direct' matches routing key 'plcaed'. Did you mean 'placed'?",
    );
    expect((await trace('amq.default', 'Unpaid')).reason).toBe(
      "There is no queue named 'Unpaid'. Did you mean 'unpaid'?",
    );
    expect((await trace('lonely', 'k')).reason).toContain("no bindings. Its alternate exchange 'gone' does not exist");
    expect((await trace('amq.rabbitmq.trace', 'k')).reason).toContain('is internal');
  });

  it('names the headers that a binding misses', async () => {
    await api.queue('q');
    await bind('amq.headers', 'q/q', '', { 'x-match': 'all', size: 1, kind: 'a', region: 'eu' });
    const { steps } = await trace('amq.headers', '', { size: '1', kind: 'a' });
    expect(steps[0].bindings[0].reason).toBe(`header 'size' is "1", not 1; header 'region' is missing`);
  });
});

describe('the topology', () => {
  it('joins exchanges, queues and consumers, and leaves out unused built-in exchanges', async () => {
    await Promise.all([exchange('orders', 'topic'), api.queue('q', { 'x-dead-letter-exchange': 'orders' })]);
    await bind('orders', 'q/q', '#');
    const connection = await api.connect({ clientProperties: { connection_name: 'billing' } });
    await (await connection.createChannel()).consume('q', () => {});
    await api.publish('orders', 'k', 'x');
    expect(await own('/topology/~')).toMatchObject({
      exchanges: [{ name: 'orders', type: 'topic' }],
      queues: [{ name: 'q', messages_unacknowledged: 1, consumers: 1, dead_letter_exchange: 'orders' }],
      bindings: [{ source: 'orders', destination: 'q', routing_key: '#' }],
      consumers: [{ queue: 'q', client_name: 'billing' }],
      truncated: false,
    });
  });

  it("leaves out the queues of clients' delays, unless they are asked for", async () => {
    await Promise.all(['shop', 'app.delay.due.queue.shop'].map((name) => api.queue(name)));
    await api.queue('app.delay.copies', { 'x-dead-letter-exchange': 'app.delay.nowhere' });
    const shown = async (query) => (await own(`/topology/~${query}`)).queues.map(({ name }) => name).sort();
    expect([await shown(''), await shown('?name=shop')]).toEqual([['shop'], ['shop']]);
    expect(await shown('?name=app.delay')).toEqual(['app.delay.copies', 'app.delay.due.queue.shop']);
  });

  it('keeps the deepest queues, or those around a name', async () => {
    await Promise.all(['a', 'b', 'c'].map((name) => api.queue(name)));
    await Promise.all([bind('amq.direct', 'q/a'), bind('amq.topic', 'q/b'), api.publish('', 'b', 'x')]);
    expect(await own('/topology/~?limit=1')).toMatchObject({
      queues: [{ name: 'b' }],
      bindings: [{ source: 'amq.topic' }],
      total_queues: 3,
      truncated: true,
    });
    expect(await own('/topology/~?name=DIRECT')).toMatchObject({
      exchanges: [{ name: 'amq.direct' }],
      queues: [{ name: 'a' }],
    });
  });
});

describe('pending delays', () => {
  it('lists those of every exchange by due time, and delivers or cancels one', async () => {
    await api.queue('q');
    for (const name of ['one', 'two']) {
      await exchange(name, 'x-delayed-message', { 'x-delayed-type': 'fanout' });
      await bind(name, 'q/q');
    }
    for (const [name, hours] of [
      ['one', 3],
      ['two', 2],
      ['one', 1],
    ] as const)
      await api.publish(name, '', `${hours}h`, { headers: { 'x-delay': hours * 3_600_000 } });
    const { items, now } = await own('/delayed/~');
    expect(payloads(items)).toEqual(['1h', '2h', '3h']);
    expect(Math.round((items[0].due_at - now) / 3_600_000)).toBe(1);
    expect(await own('/delayed/~?exchange=one&offset=1')).toMatchObject({ total: 2, items: [{ payload: '3h' }] });

    expect((await api.post(`/springhare/delayed/~/${items[1].id}/deliver`)).status).toBe(204);
    expect((await api.delete(`/springhare/delayed/~/${items[0].id}`)).status).toBe(204);
    expect((await api.delete(`/springhare/delayed/~/${items[1].id}`)).status).toBe(404);
    expect(payloads(await api.take('q'))).toEqual(['2h']);
    expect(payloads((await own('/delayed/~')).items)).toEqual(['3h']);
  });
});

describe('unroutable messages', () => {
  it('keeps the latest hundred, with the start of each body', async () => {
    const channel = await (await api.connect()).createConfirmChannel();
    for (let n = 0; n <= 100; n++) channel.publish('amq.direct', `k${n}`, Buffer.alloc(5000, 'x'));
    await channel.waitForConfirms();
    const { total, items } = await own('/unroutable/~?limit=1');
    expect(total).toBe(100);
    expect(items).toMatchObject([
      { routing_key: 'k100', origin: 'publish', payload: 'x'.repeat(4096), payload_bytes: 5000 },
    ]);
    await api.delete('/springhare/unroutable/~');
    expect((await own('/unroutable/~')).total).toBe(0);
  });
});

it('sorts queues by a figure of their statistics', async () => {
  await Promise.all(['a', 'b', 'c'].map((name) => api.queue(name)));
  for (const name of ['b', 'b', 'a']) await api.publish('', name, 'x');
  expect(await api.read('/queues/~?sort=message_stats.publish&columns=name,message_stats.publish')).toEqual([
    { name: 'c' },
    { name: 'a', message_stats: { publish: 1 } },
    { name: 'b', message_stats: { publish: 2 } },
  ]);
});

it('shows no message to a user who could not consume it', async () => {
  await Promise.all([api.queue('q.parked'), exchange('later', 'x-delayed-message', { 'x-delayed-type': 'fanout' })]);
  await api.publish('later', '', 'secret', { headers: { 'x-delay': 3_600_000 } });
  await api.publish('amq.topic', 'private', 'secret');
  const [{ id }] = (await own('/delayed/~')).items;
  const user = await api.user('administrator', { configure: '', write: '', read: '^amq\\.topic$' });
  await api.put(`/topic-permissions/~/${user.username}`, { exchange: 'amq.topic', write: '', read: '^public' });
  for (const path of ['messages/~/q.parked', 'parked/~/q.parked', 'tail/~/later', 'tail/~/amq.topic'])
    expect((await user.get(`/springhare/${path}`)).status, path).toBe(401);
  for (const path of ['delayed/~', 'unroutable/~']) expect((await user.read(`/springhare/${path}`)).items).toEqual([]);
  expect((await user.delete(`/springhare/delayed/~/${id}`)).status).toBe(404);
  expect((await (await api.user('monitoring')).get('/springhare/unroutable/~')).status).toBe(401);
});
