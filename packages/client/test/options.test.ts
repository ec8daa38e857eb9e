import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { addressesOf } from '../src/connection/address.js';
import { ConnectionFactory, consoleLogger, DirectExchange, ListenerContainer, Queue } from '../src/index.js';
import { resolveClientOptions } from '../src/options/resolve.js';

const addresses = (options) => addressesOf(resolveClientOptions(options));
const listener = (options, defaults = {}) =>
  new ListenerContainer(new ConnectionFactory({ listener: defaults }), {
    id: 'l',
    queues: ['q'],
    handlers: [{ name: 'A.b', invoke: () => {} }],
    ...options,
  });

test('has safe defaults', () => {
  expect(addresses({})).toMatchObject([{ label: 'localhost:5672', username: 'guest', virtualHost: '/' }]);
  expect(resolveClientOptions({})).toMatchObject({
    sendTimeout: 30_000,
    shutdownTimeout: 30_000,
    template: { mandatory: true, replyTimeout: 5000 },
  });
  expect(listener({}).settings).toMatchObject({ prefetch: 250, concurrency: 1, ackMode: 'auto', batch: undefined });
});

test("lets a listener's options override the application's, and reads them from text", () => {
  const { settings } = listener(
    { retry: { initialInterval: '2s' }, concurrency: '300', ackMode: 'AUTO' },
    { retry: { maxAttempts: 9 } },
  );
  expect(settings).toMatchObject({
    retry: { initialInterval: 2000, maxAttempts: 9 },
    concurrency: 300,
    prefetch: 300,
    ackMode: 'auto',
  });
});

test.each([
  [() => listener({ prefech: 1 }), /prefech.*prefetch/],
  [() => listener({ concurrency: 0 }), /Listener l: concurrency must be a whole number/],
  [() => listener({ ackMode: 'manual' }), /A\.b.*Acknowledgment/],
  [() => listener({ queues: [] }), /no queue/],
  [() => new Queue('q', { messageTtl: 1 } as any), /messageTtl/],
  [() => new Queue('q'.repeat(256)), /255/],
  [() => new DirectExchange('x', { delay: true } as any), /delayed/],
  [() => addresses({ url: 'http://localhost' }), /amqp:\/\//],
])('names the cause of mistake %#', (make, cause) => {
  expect(make).toThrow(cause);
});

test('reads URLs and host:port, which take the rest from the other options', () => {
  expect(
    addresses({ addresses: 'a:1, amqps://me:p%40ss@[::1]/shop%2F1?heartbeat=3,', username: 'u', password: 'p' }),
  ).toMatchObject([
    { host: 'a', port: 1, username: 'u', password: 'p', tls: undefined },
    { host: '::1', port: 5671, username: 'me', password: 'p@ss', virtualHost: 'shop/1', tls: {}, heartbeatSeconds: 3 },
  ]);
});

test('never shows a password, however it breaks the URL', () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...'/?#%@:[] é1') }), (awkward) => {
      const password = `4242${awkward}4242`;
      let shown: string;
      try {
        shown = addresses({ url: `amqp://me:${password}@host/` })
          .map(({ label, username, virtualHost }) => label + username + virtualHost)
          .join();
      } catch (error) {
        shown = error.stack;
      }
      expect(shown).not.toContain('4242');
      expect(addresses({ url: `amqp://me:${encodeURIComponent(password)}@host/` })[0].password).toBe(password);
    }),
    { seed: 6, numRuns: 500 },
  );
});

test('logs outside text on one line, with no control characters', () => {
  const printed = vi.spyOn(console, 'error').mockImplementation(() => {});
  consoleLogger().debug({}, 'hidden');
  consoleLogger().warn({}, 'a\nb\u001b[2J');
  expect(printed.mock.calls).toEqual([['%s', expect.stringMatching(/WARN {2}springhare: a\\u000ab\\u001b\[2J$/)]]);
  printed.mockRestore();
});
