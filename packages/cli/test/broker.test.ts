import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Broker } from 'springhare/broker';
import { expect, it, onTestFinished } from 'vitest';
import { Run } from '../../../test/contract/cli/cli.js';
import { Api } from '../../../test/contract/http/api.js';
import { firstFree } from '../src/ports.js';

function emptyFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'springhare-cli-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

async function serve(cwd: string, ...flags: string[]) {
  const run = new Run(['broker', '--port', '0', ...flags], { cwd });
  await expect.poll(() => run.stdout + run.stderr).not.toBe('');
  const [url, managementUrl] = [/amqp:\S+/, /http:\S+/].map((pattern) => pattern.exec(run.stdout)?.[0]);
  expect(url, run.stderr).toMatch(/^amqp:\/\/127\.0\.0\.1:\d+$/);
  return { run, api: new Api({ url, managementUrl } as any) };
}

it('stops cleanly on a signal, and finds its data again in .springhare', async () => {
  const folder = emptyFolder();
  const first = await serve(folder);
  await first.api.queue('q');
  await first.api.publish('', 'q', 'kept', { delivery_mode: 2 });
  first.run.child.kill('SIGINT');
  await first.run.output();
  expect(readdirSync(folder)).toEqual(['.springhare']);

  const second = await serve(folder);
  expect(await second.api.take('q')).toMatchObject([{ payload: 'kept' }]);
  second.run.child.kill('SIGTERM');
  await second.run.output();
});

it('passes its flags on, and writes nothing with --memory', async () => {
  const folder = emptyFolder();
  const { run, api } = await serve(
    folder,
    '--memory',
    '--no-stomp',
    '--no-delayed-exchange',
    '--max-message-size',
    '1KiB',
  );
  const { listeners, exchange_types } = await api.read('/overview');
  expect(listeners.map(({ protocol }) => protocol).sort()).toEqual(['amqp', 'http', 'http/web-stomp']);
  expect(exchange_types.map(({ name }) => name)).not.toContain('x-delayed-message');
  expect((await api.publish('', 'q', 'x'.repeat(1025))).body.reason).toContain('max size 1024');
  expect(run.stdout).toContain('in memory');
  expect(readdirSync(folder)).toEqual([]);
});

it('puts the console where the other commands look for it', async () => {
  const port = await firstFree('127.0.0.1', [7311, 7312, 7313]);
  const { run } = await serve(emptyFolder(), '--memory', '--no-stomp', '--no-web-stomp', '--port', `${port}`);
  expect(run.stdout).toMatch(new RegExp(`Console +http://\\S+:${port + 10_000}`));
});

it('gives no port to two listeners', async () => {
  const port = await firstFree('127.0.0.1', [7321, 7322, 7323]);
  const flags = ['--no-stomp', '--port', `${port}`, '--web-stomp-port', `${port + 10_000}`];
  const { run } = await serve(emptyFolder(), '--memory', ...flags);
  expect(run.stdout).toMatch(new RegExp(`Web STOMP +ws://\\S+:${port + 10_000}`));
});

it('names the flag of a port that is in use, in one line', async () => {
  await using other = await Broker.start({ port: 0 });
  const run = await new Run(['broker', '--memory', '--port', '0', '--management-port', `${other.port}`]).finish();
  expect(run).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringMatching(/^springhare: .*in use.*--management-port.*\n$/),
  });
});

it('loads neither the client nor the container, nor the HTTP routes before a request', async () => {
  const run = new Run(['broker', '--memory', '--port', '0'], { env: { NODE_DEBUG: 'module' } });
  await expect.poll(() => run.stdout).toContain('amqp://');
  run.child.kill();
  const { stderr } = await run.finish();
  expect(stderr).toContain('management/listen.js');
  expect(stderr.match(/dist\/(client|context|boot)\/|node_modules\/(inversify|amqplib|hono|lmdb)\//)).toBeNull();
});
