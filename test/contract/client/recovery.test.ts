import { describe, expect, test } from 'vitest';
import { AnonymousQueue, BindingBuilder, FanoutExchange, Queue } from '#client';
import { unique, useTarget } from '../../support/target.js';
import { methodFrame } from '../../support/wire/index.js';
import { connect, fail, foreignChannel, gate, proxyTo, range } from './setup.js';

const target = useTarget();

async function fanoutTo(admin, queue) {
  const exchange = new FanoutExchange(unique('x'), { autoDelete: true });
  await admin.declare(exchange, queue, BindingBuilder.bind(queue).to(exchange));
  return exchange.name;
}

const withUrl = (change) => Object.assign(new URL(target.url), change).href;

test('declares anonymous queues again, and restores each listener to the state that it was in', async () => {
  const proxy = await proxyTo(target.url);
  const { admin, template, queue, listen, events, factory } = connect(proxy.url);
  await factory.start();
  const anonymous = new AnonymousQueue();
  const exchange = await fanoutTo(admin, anonymous);
  const seen = [];
  const running = await listen(anonymous.name, (n) => void seen.push(n));
  const stopped = await listen(await queue(), () => {});
  await stopped.stop();
  proxy.goDown();
  await expect.poll(() => running.status.state).toBe('recovering');
  await expect.poll(() => factory.status.map(({ state }) => state)).toEqual(['connecting', 'connecting']);
  proxy.resume();
  await expect.poll(() => running.status.state).toBe('running');
  await template.convertAndSend(exchange, '', 1);
  await expect.poll(() => seen).toEqual([1]);
  expect(await admin.getQueueInfo(stopped.queues[0])).toMatchObject({ consumerCount: 0 });
  expect([events.lost.length, events.connected.length]).toEqual([2, 4]);
});

test('parks a message once when its delivery is lost while it is being parked', async () => {
  const proxy = await proxyTo(target.url);
  const { queue, template, listen, factory, events } = connect(proxy.url);
  const [name, isLost, seen] = [await queue(), gate(), []];
  const recovered = [];
  factory.events.on('lost', isLost.open);
  const recover = async (message) => {
    if (recovered.push(String(message.body)) === 1) proxy.cut();
    await isLost.passed;
  };
  await listen(name, (n) => (n === 1 ? fail() : void seen.push(n)), {
    retry: { maxAttempts: 1 },
    recoverer: { recover },
  });
  await connect(target.url).template.convertAndSend(name, 1);
  await expect.poll(() => events.parked.length).toBe(1);
  await template.convertAndSend(name, 2);
  await expect.poll(() => seen).toEqual([2]);
  expect(recovered).toEqual(['1']);
});

test('ends with exactly one consumer when the socket is cut at any step of start-up or of recovery', async () => {
  const proxy = await proxyTo(target.url);
  const outside = connect(target.url);
  for (let step = 1, cut = true; cut; step++) {
    let chunks = 0;
    proxy.inspect = () => ++chunks !== step;
    const { admin, listen, factory, events } = connect(proxy.url);
    const queue = new Queue(unique('q'));
    const exchange = await fanoutTo(admin, queue);
    const seen = [];
    const listener = await listen(queue.name, (n) => void seen.push(n));
    cut = chunks >= step;

    const losses = events.lost.length;
    chunks = 0;
    proxy.cut();
    await expect.poll(() => events.lost.length > losses && listener.status.state).toBe('running');
    proxy.inspect = undefined;
    await expect.poll(() => outside.admin.getQueueInfo(queue.name)).toMatchObject({ consumerCount: 1 });
    await outside.template.convertAndSend(exchange, '', step);
    await expect.poll(() => seen).toEqual([step]);
    await factory.close();
  }
}, 120_000);

test('brings back a consumed queue that was deleted, with its bindings', async () => {
  const { admin, template, listen, events } = connect(target.url);
  const queue = new Queue(unique('q'));
  const exchange = await fanoutTo(admin, queue);
  const seen = [];
  const listener = await listen(queue.name, (n) => void seen.push(n));
  await (await foreignChannel(target.url)).deleteQueue(queue.name);
  await expect.poll(() => events.consumerCancelled).toEqual([{ listenerId: 'listener', queue: queue.name }]);
  await expect.poll(() => listener.status.state).toBe('running');
  await template.convertAndSend(exchange, '', 1);
  await expect.poll(() => seen).toEqual([1]);
});

test("fires a running handler's signal on a loss, and keeps its late ack from the new channel", async () => {
  const proxy = await proxyTo(target.url);
  const { template, queue, listen, holds } = connect(proxy.url);
  const name = await queue();
  const calls = [];
  const invoke = (signal) => calls[calls.push({ signal, ...gate() }) - 1].passed;
  const listener = await listen(name, { parameters: ['signal'], invoke }, { concurrency: 2 });
  await template.convertAndSend(name, 1);
  await expect.poll(() => calls.length).toBe(1);
  proxy.cut();
  await expect.poll(() => calls.map(({ signal }) => signal.aborted)).toEqual([true, false]);
  calls[0].open();
  await expect.poll(() => listener.status.active).toBe(1);
  await listener.stop(0);
  await holds(name, 1);
});

test('sends again what was unconfirmed, under the same id', async () => {
  const proxy = await proxyTo(target.url);
  const { template, queue, next } = connect(proxy.url);
  const name = await queue();
  const ids = [];
  proxy.inspect = (chunk) =>
    !chunk.includes('marked') || ids.push(/[\da-f-]{36}/.exec(chunk.toString('latin1'))[0]) > 2;
  await template.convertAndSend(name, 'marked');
  expect(ids).toEqual(Array(3).fill((await next(name)).properties.messageId));
});

test('says that a refused send may have arrived, if an earlier try went unconfirmed', async () => {
  const proxy = await proxyTo(target.url);
  const { template } = connect(proxy.url);
  const exchange = unique('x');
  await expect(template.convertAndSend(exchange, 'k', 'first')).rejects.toThrow(/check its name\.$/);
  let tries = 0;
  proxy.inspect = (chunk) => !chunk.includes('marked') || ++tries > 1;
  await expect(template.convertAndSend(exchange, 'k', 'marked')).rejects.toThrow('may have arrived');
});

test('settles every send when the connection dies with a full write buffer', async () => {
  const proxy = await proxyTo(target.url);
  const { template, queue, count } = connect(proxy.url);
  const name = await queue();
  await template.convertAndSend(name, 'first');
  proxy.stall();
  const sends = range(3000).map(() => template.convertAndSend(name, Buffer.alloc(4000)));
  await new Promise(setImmediate);
  proxy.cut();
  proxy.resume();
  await Promise.all(sends);
  expect(await count(name)).toBeGreaterThanOrEqual(3001);
}, 60_000);

test('holds sends while the broker is away, within bounds of memory and time', async () => {
  const proxy = await proxyTo(target.url);
  const patient = connect(proxy.url, { maxPendingBytes: '1MB' });
  const hasty = connect(proxy.url, { sendTimeout: 100 });
  await Promise.all([patient.factory.start(), hasty.factory.start()]);
  const name = await patient.queue();
  proxy.goDown();
  const sends = range(20).map(() =>
    patient.template.convertAndSend(name, Buffer.alloc(100_000)).then(
      () => 'sent',
      (error) => error.code,
    ),
  );
  await expect(hasty.template.convertAndSend(name, 1)).rejects.toMatchObject({ code: 'SEND_TIMEOUT' });
  await expect(hasty.admin.purgeQueue(name)).rejects.toMatchObject({ code: 'BROKER_UNREACHABLE' });
  expect(await sends[19]).toBe('SEND_BUFFER_FULL');
  proxy.resume();
  expect(await Promise.all(sends)).toEqual(range(20).map((n) => (n < 10 ? 'sent' : 'SEND_BUFFER_FULL')));
  expect(await patient.count(name)).toBe(10);
});

test.each(['goDown', 'stall'])('closes by its deadline when the broker is gone (%s)', async (fault) => {
  const proxy = await proxyTo(target.url);
  const { factory, template, queue, listen } = connect(proxy.url, { shutdownTimeout: 100 });
  const name = await queue();
  await factory.start();
  await listen(name, () => {});
  proxy[fault]();
  const sent = template.convertAndSend(name, 1).catch((error) => error.code);
  await factory.close();
  expect(await sent).toBe('CLOSED');
  expect(factory.status.map(({ state }) => state)).toEqual(['closed', 'closed']);
});

test('moves on to the next address', async () => {
  const proxies = [await proxyTo(target.url), await proxyTo(target.url), await proxyTo(target.url)];
  proxies[0].goDown();
  const { factory, template, queue } = connect(undefined, { addresses: proxies.map(({ url }) => url) });
  const name = await queue();
  await template.convertAndSend(name, 1);
  proxies[1].goDown();
  await template.convertAndSend(name, 2);
  await expect
    .poll(() => factory.status.map(({ address }) => address))
    .toEqual(Array(2).fill(new URL(proxies[2].url).host));
});

test.each([
  [{ password: 'wrong-secret' }, 'AUTHENTICATION_FAILED'],
  [{ pathname: '/no-such-vhost' }, 'VHOST_REFUSED'],
])('fails at once on %o', async (change, code) => {
  const { factory, logs } = connect(withUrl(change), { startupTimeout: 3_600_000 });
  const error = await factory.start().catch((failure) => failure);
  expect(error.code).toBe(code);
  expect(JSON.stringify([error.stack, error.cause.stack, logs])).not.toContain('wrong-secret');
});

test('gives up on an unreachable broker, with a hint about the bundled one', async () => {
  const proxy = await proxyTo(target.url);
  proxy.stall();
  const { factory } = connect(proxy.url, { startupTimeout: 100, connectionTimeout: 50 });
  await expect(factory.start()).rejects.toMatchObject({
    code: 'BROKER_UNREACHABLE',
    message: expect.stringContaining('embedded: true'),
  });
});

test("takes the first address's login and virtual host to the next", async () => {
  const [first, second] = [await proxyTo(target.url), await proxyTo(target.url)];
  first.goDown();
  const start = (change) => {
    const addresses = [Object.assign(new URL(first.url), change).href, new URL(second.url).host];
    return connect(undefined, { addresses }).factory.start();
  };
  await expect(start({ username: 'shop', password: 'pw' })).rejects.toThrow('login of user "shop"');
  await expect(start({ pathname: '/shop' })).rejects.toThrow('virtual host "shop"');
});

test('names a blocked event loop as the cause of a loss, and only if it outlasted the heartbeat', async () => {
  const proxy = await proxyTo(target.url);
  const clients = [connect(proxy.url, { heartbeat: 1000 }), connect(proxy.url)];
  for (const { factory } of clients) await factory.start();
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1500);
  proxy.cut();
  const losses = ({ logs }) => logs.filter(({ message }) => message.startsWith('Lost the'));
  const blamed = (client) => losses(client).map(({ message }) => /event loop was blocked for \d+ ms/.test(message));
  await expect.poll(() => clients.flatMap(blamed)).toEqual([true, true, false, false]);
});

describe('a declaration that the broker refuses by closing the connection', () => {
  const replyText = 'INTERNAL_ERROR - Feature `transient_nonexcl_queues` is deprecated.';
  const refuse = (proxy, marker, replyCode = 541) => {
    const close = methodFrame(0, 'connection.close', { replyCode, replyText });
    proxy.answer = (chunk) => (chunk.includes(marker) ? close : undefined);
  };

  test('fails at once with the cure, alone, and does not cost the connection twice', async () => {
    const proxy = await proxyTo(target.url);
    const { admin, events } = connect(proxy.url);
    const queues = range(20).map((n) => new Queue(unique(n === 2 ? 'refused' : 'q')));
    const refusal = {
      code: 'BROKER_REFUSED',
      message: expect.stringMatching(`^Could not declare queue "${queues[2].name}".*Leave out durable: false`),
    };
    refuse(proxy, 'refused');
    const bystander = admin.declareQueue(new Queue(unique('q')));
    await expect(admin.declare(...queues)).rejects.toMatchObject(refusal);
    await bystander;
    await expect(admin.declare(...queues)).rejects.toMatchObject(refusal);
    expect(events.lost).toHaveLength(1);
    proxy.answer = undefined;
    await admin.declare(...queues);
  });

  test('is not blamed for a connection that an operator closes', async () => {
    const proxy = await proxyTo(target.url);
    const { admin, events } = connect(proxy.url);
    refuse(proxy, 'innocent', 320);
    const declared = admin.declareQueue(new Queue(unique('innocent')));
    await expect.poll(() => events.lost.length).toBeGreaterThan(1);
    proxy.answer = undefined;
    await declared;
  });

  test('is logged once after a reconnection, which then succeeds, and is made again when the broker allows', async () => {
    const proxy = await proxyTo(target.url);
    const { admin, template, listen, queue, logs, events } = connect(proxy.url);
    const [refused, healthy] = [new AnonymousQueue(), await queue()];
    const exchange = await fanoutTo(admin, refused);
    const seen = [];
    const listener = await listen(refused.name, (n) => void seen.push(n));
    await listen(healthy, (n) => void seen.push(n), { id: 'healthy' });
    let refusals = 0;
    const close = methodFrame(0, 'connection.close', { replyCode: 540, replyText: 'NOT_IMPLEMENTED' });
    const declaration = methodFrame(1, 'queue.declare', { queue: refused.name }).subarray(7, 40);
    proxy.answer = (chunk) => (chunk.includes(declaration) && ++refusals ? close : undefined);
    proxy.cut();
    await template.convertAndSend(healthy, 1);
    await expect.poll(() => refusals).toBeGreaterThan(4);
    await expect.poll(() => seen).toEqual([1]);
    expect(logs.filter(({ level }) => level === 'error')).toEqual([
      { level: 'error', message: expect.stringMatching(`declare queue "${refused.name}": NOT_IMPLEMENTED`) },
    ]);
    expect(events.lost.filter(({ role }) => role === 'consumer')).toHaveLength(1);

    proxy.answer = undefined;
    await expect.poll(() => listener.status.state).toBe('running');
    await template.convertAndSend(exchange, '', 2);
    await expect.poll(() => seen).toEqual([1, 2]);
  });
});
