// test/rabbitmq/client-broker-trouble.test.ts runs this file on RabbitMQ.
import { describe, expect, onTestFinished, test } from 'vitest';
import { BindingBuilder, DirectExchange, Message, Queue } from '#client';
import { connect, fail, gate, outcomeOf, proxyTo, range } from '../contract/client/setup.js';
import { rabbitmqVersion, unique } from '../support/target.js';
import { FRAME_MAX, MAX_MESSAGE_SIZE, useOwnBroker } from './own-broker.js';

const broker = useOwnBroker();
const PATIENCE = { timeout: 60_000 };

test('under a memory alarm, listeners go on, sends wait or time out as blocked, and close keeps its deadline', async () => {
  const [patient, hasty, closing] = [{}, { sendTimeout: 500 }, {}].map((options) => connect(broker.url, options));
  const [work, out, nudges] = [await patient.queue(), await patient.queue(), await patient.queue()];
  await Promise.all(range(50).map((n) => patient.template.convertAndSend(work, n)));
  await broker.setMemoryAlarm(true);
  onTestFinished(async () => void (await broker.setMemoryAlarm(false)));
  // A broker blocks a connection only once it publishes.
  for (const { template, events } of [patient, hasty, closing]) {
    const nudged = () => [outcomeOf(template.convertAndSend(nudges, 0)), events.blocked][1];
    await expect.poll(nudged, { interval: 200 }).toMatchObject([{ role: 'publisher', reason: 'low on memory' }]);
  }
  expect(patient.factory.status.map(({ state }) => state)).toEqual(['connected', 'blocked']);
  const waiting = range(3).map((n) => patient.template.convertAndSend(out, n));

  const seen = [];
  await patient.listen(work, (n) => void seen.push(n), { prefetch: 5 });
  await expect.poll(() => seen).toEqual(range(50));
  await expect(hasty.template.convertAndSend(out, 'never')).rejects.toMatchObject({
    code: 'BLOCKED',
    message: expect.stringMatching(/low on memory.*It was not sent/),
  });
  const cutShort = outcomeOf(closing.template.convertAndSend(out, 'never'));
  await closing.factory.close(100);
  expect(await cutShort).toBe('CLOSED');

  await broker.setMemoryAlarm(false);
  await Promise.all(waiting);
  await hasty.template.convertAndSend(nudges, 0);
  expect([patient.events.unblocked.length, await patient.count(out)]).toEqual([1, 3]);
});

test('a restart of the broker keeps pending delays, rejects pending requests, and new requests work', async () => {
  const { admin, template, listen, queue, factory } = connect(broker.url);
  const [exchange, delayed] = [new DirectExchange(unique('x'), { delayed: true }), new Queue(unique('q'))];
  await admin.declare(exchange, delayed, BindingBuilder.bind(delayed).to(exchange).with('key'));
  const [requests, asked, stuck] = [await queue(), gate(), gate()];
  await listen(requests, (text) => (text === 'before' ? [asked.open(), stuck.passed][1] : 'answer'));
  const pending = outcomeOf(template.convertSendAndReceive('', requests, 'before', { timeout: 200_000 }));
  await asked.passed;

  // Some fall due while the broker stops, some while it is down, and some after.
  await template.convertAndSend('', requests, 'builds the ladder', { delay: 2 ** 20 });
  await Promise.all(
    range(200).map((n) => {
      const [delay, to] = [1 + n * 15, n % 2 ? [exchange.name, 'key'] : ['', delayed.name]];
      return template.convertAndSend(to[0], to[1], { n, due: performance.now() + delay }, { delay });
    }),
  );
  await broker.stop();
  expect(await pending).toBe('CONNECTION_LOST');
  stuck.open();
  await broker.start();

  const lateness = new Map();
  await listen(delayed.name, ({ n, due }) => void lateness.set(n, performance.now() - due));
  await expect.poll(() => lateness.size, PATIENCE).toBe(200);
  expect(Math.min(...lateness.values())).toBeGreaterThanOrEqual(0);
  await factory.start();
  expect(await template.convertSendAndReceive('', requests, 'after', PATIENCE)).toBe('answer');
});

test.each([
  ['a body over the size limit', new Message(Buffer.alloc(MAX_MESSAGE_SIZE + 1)), /size/],
  ['a foreign userId', new Message(Buffer.from('1'), { userId: 'somebody' }), /user_id/],
])('rejects %s among good sends, and loses none of those', async (_, bad, reason) => {
  const { template, queue, listen } = connect(broker.url);
  const name = await queue();
  const seen = new Set();
  await listen(name, (n) => void seen.add(n));
  const sends = range(200).map((n) =>
    n % 70 === 50 ? template.send('', name, bad) : template.convertAndSend(name, n),
  );
  expect(await Promise.all(sends.map(outcomeOf))).toEqual(
    range(200).map((n) => (n % 70 === 50 ? 'PRECONDITION_FAILED' : 'resolved')),
  );
  await expect(sends[50]).rejects.toThrow(reason);
  await expect.poll(() => [...seen]).toEqual(range(200).filter((n) => n % 70 !== 50));
});

test('rejects headers over the frame limit alone, and parks with a shorter failure', async () => {
  const { template, queue, listen, holds, events } = connect(broker.url);
  const name = await queue();
  const large = 'x'.repeat(FRAME_MAX + 100);
  const sends = range(20).map((n) => template.convertAndSend('', name, n, { headers: n === 10 ? { large } : {} }));
  expect(await Promise.all(sends.map(outcomeOf))).toEqual(
    range(20).map((n) => (n === 10 ? 'INVALID_MESSAGE' : 'resolved')),
  );
  const failing = await queue();
  await listen(failing, () => fail(large), { retry: { maxAttempts: 1 } });
  await template.convertAndSend(failing, 1);
  await holds(`${failing}.parked`, 1);
  expect(events.lost).toEqual([]);
});

test("when the ack timeout closes a listener's channel, the signal fires and the message comes again", async () => {
  const { template, queue, listen, logs, events } = connect(broker.url);
  const name = await queue({ consumerTimeout: 300 });
  const calls = [];
  const invoke = (signal) =>
    calls.push(signal) === 1 ? new Promise((_, reject) => signal.addEventListener('abort', reject)) : undefined;
  const listener = await listen(name, { parameters: ['signal'], invoke });
  await template.convertAndSend(name, 'slow');
  await expect.poll(() => calls.length > 1 && listener.status.state).toBe('running');
  expect(calls[0].reason).toMatchObject({ code: 'PRECONDITION_FAILED' });
  expect(logs).toContainEqual({ level: 'warn', message: expect.stringMatching(/acknowledgement.*timed out/) });
  expect([events.lost, events.parked]).toEqual([[], []]);
});

describe('TLS', () => {
  const trusted = () => ({ ca: broker.certificates.ca, ...broker.certificates.client });

  test('connects with a private CA and a client certificate, again after a loss, and closes in a stall', async () => {
    const proxy = await proxyTo(broker.tlsUrl);
    const { template, queue, next, factory } = connect(proxy.url, { tls: trusted() });
    const name = await queue();
    proxy.cut();
    await template.convertAndSend(name, Buffer.alloc(300_000, 'secret'));
    expect((await next(name)).body.equals(Buffer.alloc(300_000, 'secret'))).toBe(true);
    proxy.stall();
    await factory.close(100);
  });

  test("takes the first address's TLS to the next", async () => {
    const [first, next] = [await proxyTo(broker.tlsUrl), new URL(broker.tlsUrl).host];
    first.goDown();
    // Only a client that speaks TLS can find that it does not trust the certificate.
    await expect(connect(undefined, { addresses: [first.url, next] }).factory.start()).rejects.toMatchObject({
      code: 'TLS_FAILED',
      message: expect.stringContaining(next),
    });
  });

  test.each([
    ['the broker is not trusted', () => broker.certificates.client],
    ['the broker has another name', () => ({ ...trusted(), servername: 'other.test' })],
    ['the client has no certificate', () => ({ ca: broker.certificates.ca })],
    ['the client is not trusted', () => ({ ...trusted(), ...broker.certificates.stranger })],
    ['the key is not that of the certificate', () => ({ ...trusted(), key: broker.certificates.stranger.key })],
  ])('fails, and points to the certificates, when %s', async (_, tls) => {
    const { factory } = connect(broker.tlsUrl, { tls: tls(), startupTimeout: 1000, connectionTimeout: 30_000 });
    await expect(factory.start()).rejects.toThrow(/tls\.ca, cert and key/);
  });

  test.runIf(rabbitmqVersion)('logs in as the user that the certificate names', async () => {
    const { template, queue, next } = connect(broker.tlsUrl, { tls: trusted(), authMechanism: 'external' });
    const name = await queue();
    await template.send('', name, new Message(Buffer.from('1'), { userId: 'client' }));
    expect((await next(name)).properties.receivedUserId).toBe('client');
  });

  test('says so when the broker takes no login by certificate', async () => {
    await expect(connect(broker.url, { authMechanism: 'external' }).factory.start()).rejects.toMatchObject({
      code: 'AUTHENTICATION_FAILED',
      message: expect.stringContaining('rabbitmq_auth_mechanism_ssl'),
    });
  });
});
