import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { Message } from '#client';
import { connect, proxyTo } from '../contract/client/setup.js';
import { useTarget } from '../support/target.js';

const target = useTarget({ delayedExchange: false });

/** Runs `code` on the built client, with `factory`, `template` and a listener on `queue`. */
function program(url: string, queue: string, code: string) {
  const source = `
    import { once } from 'node:events';
    import { ConnectionFactory, ListenerContainer, RabbitTemplate } from 'springhare';
    const [url, queue] = process.argv.slice(1);
    const hour = 3_600_000;
    const factory = new ConnectionFactory({ url, logLevel: 'silent', sendTimeout: hour, connectionTimeout: hour, heartbeat: 0 });
    const template = new RabbitTemplate(factory);
    const handlers = [{ name: 'failing', invoke: () => Promise.reject(new Error('fails')) }];
    const listener = new ListenerContainer(factory, { id: 'l', queues: [queue], handlers, retry: { initialInterval: hour } });
    ${code}`;
  const flags = ['--max-old-space-size=96', '--input-type=module'];
  const child = spawn(process.execPath, [...flags, '-e', source, url, queue], { stdio: ['pipe', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  return { child, exit: once(child, 'exit'), line: async () => (await lines.next()).value };
}

test.each(['goDown', 'stall', 'stall, cut'])(
  'exits by itself after close, with work pending and the broker gone (%s)',
  async (faults) => {
    const proxy = await proxyTo(target.url);
    const { child, exit, line } = program(
      proxy.url,
      await connect(target.url).queue(),
      `await listener.start();
      await Promise.all([once(factory.events, 'retried'), template.convertAndSend(queue, 1)]);
      console.log('ready');
      await once(process.stdin.resume(), 'end');
      const work = Promise.allSettled([
        template.convertAndSend(queue, 2),
        template.convertAndSend('', queue, 3, { delay: hour }),
        template.convertSendAndReceive('', queue, 4, { timeout: hour }),
        template.receive(queue, { timeout: hour }),
        template.transaction(() => template.convertAndSend(queue, 5)),
      ]);
      await factory.close(200);
      console.log((await work).map(({ reason }) => reason.code).join());`,
    );
    expect(await line()).toBe('ready');
    for (const fault of faults.split(', ')) proxy[fault]();
    child.stdin.end();
    expect(await line()).toBe('CLOSED,CLOSED,CLOSED,CLOSED,CLOSED');
    expect(await exit).toEqual([0, null]);
  },
  30_000,
);

test('exits by itself after a send that could not log in', async () => {
  const url = Object.assign(new URL(target.url), { username: 'nobody' }).href;
  const { exit, line } = program(
    url,
    'q',
    'await template.convertAndSend(queue, 1).catch((e) => console.log(e.code));',
  );
  expect([await line(), await exit]).toEqual(['AUTHENTICATION_FAILED', [0, null]]);
}, 30_000);

test('parks decompression bombs and deep nesting under a capped heap', async () => {
  const { template, queue, admin } = connect(target.url);
  const name = await queue();
  const zeros = gzipSync(Buffer.alloc(2 ** 24));
  const gzipped = { contentEncoding: 'gzip', contentType: 'application/json' };
  const bombs = [
    // A gzip file may be a series of members, which here come to 8 GiB.
    new Message(Buffer.concat(Array(512).fill(zeros)), gzipped),
    new Message(zeros, { ...gzipped, headers: { springBatchFormat: 'lengthHeader4' } }),
    new Message(gzipSync(Buffer.alloc(2 ** 23, '[')), gzipped),
  ];
  for (const bomb of bombs) await template.send('', name, bomb);
  const { exit, line } = program(
    target.url,
    name,
    `let parked = 0;
    factory.events.on('parked', () => ++parked === ${bombs.length} && factory.close());
    process.on('exit', () => console.log(process.resourceUsage().maxRSS / 1024));
    await listener.start();`,
  );
  expect(await exit).toEqual([0, null]);
  expect(Number(await line())).toBeLessThan(400);
  const parked = await admin.listParked(name);
  expect(parked.map(({ message }, index) => message.body.equals(bombs[index].body))).toEqual([true, true, true]);
  expect(parked.map(({ error }) => error)).toEqual(
    [/limit of 67108864 bytes/, /more than 100000 messages/, /500/].map((text) => expect.stringMatching(text)),
  );
});
