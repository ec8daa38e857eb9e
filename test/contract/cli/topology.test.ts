import { connect as connectPlainly } from 'amqplib';
import { describe, expect, it } from 'vitest';
import { DelayTopology, DirectExchange, FanoutExchange, HeadersExchange, Queue, TopicExchange } from '#client';
import { QUIET } from '../../faults/own-broker.js';
import { rabbitmqVersion } from '../../support/target.js';
import { policy, urlOf } from '../client/delay-setup.js';
import { connect } from '../client/setup.js';
import { Api, useApi } from '../http/api.js';
import { commandFor } from './command.js';
import { audit, bind, keepPublishing, ORDERS_MODULE, oldOrders, shop, topologyFor } from './topology-setup.js';

const api = useApi({ logger: QUIET });
const springhare = commandFor(api);
const { diff, apply, given, takeAll, snapshot, plainUser } = topologyFor(api);
const bodies = async (queue?: string) => (await takeAll(queue)).map(({ body }) => body);
const ALL = { configure: '.*', write: '.*', read: '.*' };

it('shows the difference, changes nothing without consent, and then makes the broker match', async () => {
  await given([...shop(), bind('orders', 'old\x1b[2J')], 3);
  const before = await snapshot();
  const [shown, unasked] = await Promise.all(
    ['diff', 'apply'].map((command) => springhare.spawn('topology', command, ORDERS_MODULE).finish('y\n')),
  );
  expect(shown).toMatchObject({
    status: 1,
    stdout: `conflict    queue 'orders'
              type: "classic" on the broker, "quorum" in the module
stale       binding of queue 'orders' to 'shop' with key 'old\\u001b[2J'
`,
  });
  expect(unasked).toMatchObject({ status: 2, stderr: expect.stringContaining('Add --yes') });
  expect(await snapshot()).toEqual(before);

  expect(await springhare.spawn('topology', 'apply', ORDERS_MODULE, '--yes').output()).toBe(
    "Replaced queue 'orders', and moved 3 messages into it.\nRemoved 1 stale binding.\nThe broker matches the module.\n",
  );
  expect(await springhare.spawn('topology', 'diff', ORDERS_MODULE, '--json').json()).toMatchObject({
    matches: true,
    stale: [],
  });
  expect(await bodies()).toEqual(oldOrders(3));
});

describe('diff', () => {
  it("knows declared bindings whatever their arguments, and Springhare's own", async () => {
    const values = { 'x-match': 'all', present: null, big: 2n ** 60n, half: 0.5, yes: true };
    const declared = [...shop(), new HeadersExchange('h'), bind('orders', '', 'h', { arguments: values })];
    const delays = new DelayTopology('other.prefix');
    await given([...declared, delays.outExchange, delays.bindingTo('queue:orders'), bind('orders', 'gone')]);
    expect(await diff(declared)).toMatchObject({ matches: true, stale: [{ routing_key: 'gone' }] });
    expect(await apply(declared)).toEqual({ declared: 0, replaced: [], unbound: 1 });
  });

  it('misses a parking queue only where the application may not declare it', async () => {
    const listeners = [{ queues: ['orders'], options: {} }];
    expect((await diff(shop(), {}, listeners)).missing).toHaveLength(3);
    const developer = await api.user('management', ALL);
    await apply(shop(), { url: urlOf(api, developer) });
    expect((await diff(shop(), {}, listeners)).missing).toEqual([]);
    expect((await diff(shop(), { declare: false }, listeners)).missing).toEqual([
      { kind: 'queue', name: 'orders.parked' },
    ]);
  });
});

describe('replacing a queue', () => {
  it.each([
    [{}, { quorum: true }],
    [{ quorum: true }, { maxLength: 1_000_000 }],
    [{ quorum: true }, { quorum: true, deliveryLimit: 50 }],
  ])('keeps messages and their order from %j to %j while publishers run', async (old, next) => {
    await given(shop(old), 700);
    const sender = await plainUser({ configure: '', write: '(?i)^SHOP$|default', read: '^$' });
    const { permissions } = await snapshot();
    const publishers = [
      keepPublishing(sender.url, 'routed', 'shop', 'order.paid'),
      keepPublishing(api.amqpUrl, 'straight', '', 'orders'),
    ];
    await Promise.all(publishers.map((each) => each.confirmsMore()));
    await apply(shop(next));
    await Promise.all(publishers.map((each) => each.confirmsMore().then(each.stop)));

    const confirmed = [...oldOrders(700), ...publishers.flatMap((each) => each.confirmed)];
    expect(audit(await bodies(), confirmed)).toEqual({ lost: [], overtaken: [], duplicates: 0 });
    expect(await diff(shop(next))).toMatchObject({ matches: true, stale: [] });
    expect(await snapshot()).toMatchObject({ permissions, users: [], queues: [{ name: 'orders' }] });
  });

  it('keeps properties, priorities, routes and the messages that a client holds', async () => {
    const delays = new DelayTopology('springhare.delay');
    const others = [new Queue('audit'), delays.outExchange, delays.bindingTo('queue:orders')];
    await given([...shop({ maxPriority: 5 }), ...others]);
    const sender = await plainUser();
    const channel = await (await api.connect()).createConfirmChannel();
    const foreign = await (await connectPlainly(sender.url)).on('error', () => {}).createConfirmChannel();
    const headers = { CC: ['audit'], big: { '!': 'long', value: 2n ** 60n + 1n }, raw: Buffer.from([255]) };
    const properties = { userId: sender.username, expiration: '3600000', priority: 1, correlationId: 'c' };
    foreign.publish('shop', 'order.placed', Buffer.from('low'), { ...properties, headers });
    foreign.publish('shop', 'order.paid', Buffer.from('high'), { priority: 4 });
    await foreign.waitForConfirms();
    await channel.get('orders');

    await apply(shop({ maxPriority: 9 }));
    const { listen, count } = connect(api.amqpUrl);
    const seen: any[] = [];
    await listen('orders', { invoke: (message) => void seen.push(message), parameters: ['message'] });
    await expect.poll(() => seen.map(({ body }) => String(body))).toEqual(['high', 'low']);
    expect(seen[1].properties).toMatchObject({
      ...{ receivedExchange: 'shop', receivedRoutingKey: 'order.placed', receivedUserId: sender.username },
      ...{ expiration: 3_600_000, priority: 1, correlationId: 'c', messageId: undefined },
    });
    expect(seen[1].properties.headers).toEqual({ ...headers, big: 2n ** 60n + 1n });
    expect(await count('audit')).toBe(0);
    expect(await api.read('/exchanges/~/springhare.delay.out/bindings/source')).toMatchObject([
      { destination: 'orders' },
    ]);
  });

  it('dead-letters a moved message by its first routing key', async () => {
    const failed = [new DirectExchange('failed'), new Queue('dead'), bind('dead', 'order.placed', 'failed')];
    await given([...shop(), ...failed], 1);
    await apply(shop({ deadLetterExchange: 'failed' }));
    await api.take('orders', { ackmode: 'reject_requeue_false' });
    await expect.poll(() => bodies('dead')).toEqual(['old 0']);
  });
});

it('replaces an exchange with all its bindings, while a publisher runs', async () => {
  const others = [
    ...[new FanoutExchange('front'), bind('shop', '', 'front', { destinationType: 'exchange' })],
    ...[new Queue('audit'), bind('audit', 'order.paid')],
  ];
  await given([new DirectExchange('shop'), new Queue('orders'), bind('orders', 'order.*'), ...others]);
  const before = await snapshot();
  const publisher = keepPublishing(api.amqpUrl, 'routed', 'front', 'order.paid');
  await publisher.confirmsMore();
  await apply(shop());
  await publisher.confirmsMore().then(publisher.stop);
  expect(audit(await bodies('audit'), publisher.confirmed)).toEqual({ lost: [], overtaken: [], duplicates: 0 });
  const exchanges = before.exchanges.map((each) => (each.name === 'shop' ? { ...each, type: 'topic' } : each));
  expect(await snapshot()).toEqual({ ...before, exchanges });
});

describe('refuses, and changes nothing,', () => {
  const refused = async (reason: string, wanted = shop({ quorum: true }) as any[], more = {}) => {
    const before = await snapshot();
    await expect(apply(wanted, more)).rejects.toThrow(reason);
    await expect.poll(snapshot).toEqual(before);
  };

  it.each([
    ['its new limit is 2', {}, { maxLength: 2 }],
    ['new TTL or expiry could drop', {}, { ttl: 1000 }],
    ['new TTL or expiry could drop', {}, { expires: 1000 }],
    ['has a delivery limit of 1', { quorum: true, deliveryLimit: 1 }, {}],
    ['would not take the new queue', {}, { quorum: true, maxPriority: 3 }],
  ])('saying "%s" from %j to %j', async (reason, old, next) => {
    await given(shop(old), 3);
    await refused(reason, shop(next));
  });

  it('under a policy that would drop waiting messages', async () => {
    await given(shop(), 3);
    await policy(api, { 'message-ttl': 60_000 }, '^springhare');
    await refused('A policy would limit or expire');
  });

  it('under a limit that a stronger policy for other names does not lift', async () => {
    await given(shop(), 3);
    const put = (name, pattern, priority, definition) =>
      api.put(`/policies/~/${name}`, { pattern, priority, definition, 'apply-to': 'queues' });
    await put('audit', '\\Aaudit\\.', 10, { 'max-length': 100 });
    await put('move', '^springhare', 0, { 'message-ttl': 60_000 });
    await refused('A policy would limit or expire');
  });

  it.runIf(rabbitmqVersion)('under a policy whose pattern only the broker can read', async () => {
    await given(shop(), 3);
    await policy(api, { 'max-length': 100 }, '^audit\\h');
    await refused('Only the broker can read');
  });

  it('while the queue has a consumer, or a temporary queue would go', async () => {
    await given(shop());
    const channel = await (await api.connect()).createChannel();
    const { consumerTag } = await channel.consume('orders', () => {});
    await refused('has 1 consumer');
    await channel.cancel(consumerTag);
    await channel.assertQueue('replies', { exclusive: true });
    await refused("temporary queues 'replies'");
  });

  it('while another queue could dead-letter into the gap', async () => {
    await given([
      ...shop(),
      new Queue('retry', { deadLetterExchange: '', deadLetterRoutingKey: 'orders' }),
      new Queue('later', { deadLetterExchange: 'shop' }),
    ]);
    for (const queue of ['retry', 'later']) await api.publish('', queue, 'waiting');
    await refused("Queue 'retry' holds 1 message");
    await refused("Queue 'later' holds 1 message", [new TopicExchange('shop', { alternateExchange: 'rest' })]);
  });

  it('for a user who is no administrator', async () => {
    await given(shop());
    await refused('is no administrator', undefined, { url: urlOf(api, await api.user('management', ALL)) });
  });

  // An alarm would stop the other tests that share a RabbitMQ.
  it.skipIf(rabbitmqVersion)('during an alarm', async () => {
    const { Broker } = await import('springhare/broker');
    await using broker = await Broker.start({
      port: 0,
      managementPort: 0,
      logger: QUIET,
    });
    const own = topologyFor(new Api(broker as any));
    await own.given(shop());
    broker.model.setAlarm('test', 'low on memory');
    await expect(own.apply(shop({ quorum: true }))).rejects.toThrow('has a memory or disk alarm');
  });
});

it('puts the messages back when they turn out not to fit', async () => {
  await given(shop(), 3);
  const before = await snapshot();
  // Held, they are not counted until their connection is closed.
  const channel = await (await api.connect()).createChannel();
  for (const _ of [1, 2]) await channel.get('orders');
  await expect(apply(shop({ maxLength: 2 }))).rejects.toThrow("Queue 'orders' is as it was");
  expect(await bodies()).toEqual(oldOrders(3));
  await expect.poll(snapshot).toEqual(before);
});
