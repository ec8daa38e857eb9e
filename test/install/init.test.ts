import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { freePort } from '../rabbitmq/launcher/ports.js';
import { run } from '../support/command.js';
import { postJson, Running } from './running.js';
import { createProject, install, succeed, tarball, userEnv } from './user-project.js';

const folder = mkdtempSync(join(tmpdir(), 'springhare-new-'));
const springhareOf = (project: string) => join(project, 'node_modules/.bin/springhare');
const springhare = springhareOf(join(folder, 'maker'));
const tsx = resolve('node_modules/.bin/tsx');
const BROKER = /The broker is at (\S+), and its console at (\S+) /;

beforeAll(() => createProject(join(folder, 'maker'), tarball));
afterAll(() => rmSync(folder, { recursive: true }));

/** In one step, so that one change is one restart. */
function edit(file: string, from: string, to: string): void {
  const text = readFileSync(file, 'utf8');
  expect(text).toContain(from);
  writeFileSync(join(folder, 'edited'), text.replace(from, to));
  renameSync(join(folder, 'edited'), file);
}

describe('a new service', () => {
  const project = join(folder, 'My Shop $HOME');
  const provider = join(project, 'src/payment-provider.ts');
  const place = (url: string, id: number) => {
    const message = ['--exchange', 'orders', 'order.placed', JSON.stringify({ id, cents: 500 })];
    return succeed([springhare, 'publish', '--url', url, ...message], project);
  };

  beforeAll(async () => {
    expect(await succeed([springhare, 'init', 'My Shop $HOME'], folder)).toContain('Created my-shop-home');
    await install(project);
  });

  test('passes its tests, whose types are right', async () => {
    expect(await succeed(['npm', 'test'], project, { NO_COLOR: '1' })).toMatch(/Tests +2 passed/);
    await succeed(['npm', 'run', 'typecheck'], project);
  });

  test.each([
    ['npm start', ['npm', 'start']],
    ['tsx', [tsx, 'src/main.ts']],
  ])('runs by itself under %s', async (_name, command) => {
    await new Running(command, project).prints(/Charged 19\.99 EUR for order 1/);
  });

  test('wants RABBITMQ_URL in production, and uses it', async () => {
    await succeed(['npm', 'run', 'build'], project);
    const main = [process.execPath, 'dist/main.js'];
    const refused = await run(main, project, { ...userEnv, NODE_ENV: 'production' });
    expect(refused).toEqual({ ok: false, output: expect.stringContaining('Set RABBITMQ_URL') });

    const broker = new Running([springhare, 'broker', '--memory', '--port', '0'], folder);
    const [, url] = await broker.prints(/AMQP +(\S+)\n/);
    const service = new Running(main, project, { NODE_ENV: 'production', RABBITMQ_URL: url });
    await service.prints(/The service is running/);
    await place(url, 2);
    await service.prints(/Charged 5\.00 EUR for order 2/);
  });

  test('npm run dev follows each change, on one broker, and leaves no process behind', async () => {
    const dev = new Running(['npm', 'run', 'dev', '--', '--port', '0'], project);
    const [, url, consoleUrl] = await dev.prints(BROKER);
    await dev.prints(/The service is running/);
    await place(url, 2);
    await dev.prints(/Charged 5\.00 EUR for order 2/);

    edit(provider, 'order.cents', 'order.euros');
    await dev.prints(/Property 'euros' does not exist/);
    await dev.prints(/restarts once the errors are fixed/);
    await place(url, 3);
    await dev.prints(/Charged 5\.00 EUR for order 3/);

    edit(provider, 'Charged ${(order.euros', 'Billed ${(order.cents');
    await dev.prints(/errors are fixed.*The service is running/s);
    await place(url, 4);
    await dev.prints(/Billed 5\.00 EUR for order 4/);

    // Without the setting it cannot start, so the next order has to wait in the broker.
    edit(join(project, 'application.yml'), 'currency: EUR', 'money: CHF');
    await dev.prints(/The service ended with status 1/);
    await place(url, 5);
    edit(join(project, 'application.yml'), 'money', 'currency');
    await dev.prints(/Billed 5\.00 CHF for order 5/);
    expect(await (await fetch(consoleUrl)).text()).toContain('<title>');

    // This waits for every process that shares the output.
    await dev.end('SIGKILL');
  });

  test('a signal to npm alone ends dev too', async () => {
    // The shell outlives npm, and so keeps the test's tether from ending what npm has left.
    const script = 'npm run dev -- --port 0 & echo "npm is $!"; exec tail -f /dev/null';
    const dev = new Running(['sh', '-c', script], project);
    const [, npm] = await dev.prints(/npm is (\d+)\n.*The service is running/s);
    process.kill(Number(npm), 'SIGTERM');
    await dev.prints(/Closing on SIGTERM/);
  });

  test('dev starts no broker beside that of RABBITMQ_URL', async () => {
    const broker = new Running([springhare, 'broker', '--memory', '--port', '0'], folder);
    const [, url] = await broker.prints(/AMQP +(\S+)\n/);
    const dev = new Running(['npm', 'run', 'dev'], project, { RABBITMQ_URL: url });
    await dev.prints(/uses the broker of RABBITMQ_URL.*The service is running/s);
    await place(url, 6);
    await dev.prints(/for order 6/);
  });

  test('dev names the cure for a port that is taken', async () => {
    const dev = [springhareOf(project), 'dev', 'dist/main.js', '--port', `${await freePort()}`];
    const first = new Running(dev, project);
    await first.prints(/The service is running/);
    expect(await run(dev, project, userEnv)).toEqual({
      ok: false,
      output: expect.stringContaining('is in use: choose another with --port'),
    });
    await first.end('SIGTERM');
  });

  test('its Springhare can make the next project', async () => {
    await succeed([springhareOf(project), 'init', 'next', '--nest'], folder);
    for (const file of ['.gitignore', 'src/orders/orders.spec.ts', 'vendor'])
      expect(existsSync(join(folder, 'next', file)), file).toBe(true);
  });
});

describe('a new Nest application', () => {
  const project = join(folder, 'nest-shop');
  const RUNNING = /The service is running at http:\S+:(\d+)\n/;

  beforeAll(async () => {
    await succeed([springhare, 'init', 'nest-shop', '--nest'], folder);
    await install(project);
  });

  test('passes its tests under Jest, whose types are right', async () => {
    expect(await succeed(['npm', 'test'], project, { NO_COLOR: '1', TMPDIR: folder })).toMatch(/Tests: +3 passed/);
    await succeed(['npm', 'run', 'typecheck'], project);
  });

  test.each([
    ['npm start', ['npm', 'start']],
    ['tsx', [tsx, 'src/main.ts']],
  ])('runs by itself under %s, and names the cure for a port that is taken', async (_name, command) => {
    const service = new Running(command, project, { PORT: '0' });
    const [, port] = await service.prints(RUNNING);
    expect(await postJson(`http://127.0.0.1:${port}/orders`, { id: 2, cents: 500 })).toBe(202);
    await service.prints(/Charged 5\.00 EUR for order 2/);

    const second = await run([tsx, 'src/main.ts'], project, { ...userEnv, PORT: port });
    expect(second).toEqual({ ok: false, output: expect.stringContaining('Set PORT to another') });
  });

  test('npm run dev restarts it on the same HTTP port', async () => {
    const dev = new Running(['npm', 'run', 'dev', '--', '--port', '0'], project, { PORT: `${await freePort()}` });
    await dev.prints(BROKER);
    const [, port] = await dev.prints(RUNNING);

    edit(join(project, 'src/orders/payments.service.ts'), 'Charged', 'Billed');
    await dev.prints(/The service is running.*The service is running/s);
    expect(await postJson(`http://127.0.0.1:${port}/orders`, { id: 3, cents: 500 })).toBe(202);
    await dev.prints(/Billed 5\.00 EUR for order 3/);
    await dev.end('SIGTERM');
  });
});

test('--from names where Springhare comes from', async () => {
  const project = join(folder, 'empty');
  const from = 'file:../"$&" springhare.tgz';
  mkdirSync(project);
  await succeed([springhare, 'init', '.', '--from', from], project);
  expect(JSON.parse(readFileSync(join(project, 'package.json'), 'utf8')).dependencies.springhare).toBe(from);
  expect(readdirSync(project)).not.toContain('vendor');
});

test('--from finds a tarball from where it was typed', async () => {
  writeFileSync(join(folder, 'own.tgz'), '');
  await succeed([springhare, 'init', 'beside', '--from', './own.tgz'], folder);
  const { dependencies } = JSON.parse(readFileSync(join(folder, 'beside/package.json'), 'utf8'));
  expect(dependencies.springhare).toBe('file:../own.tgz');
});

test('a folder that is not empty is refused, and left as it is', async () => {
  const project = join(folder, 'taken');
  mkdirSync(project);
  writeFileSync(join(project, '.env'), 'mine');
  expect(await run([springhare, 'init', 'taken'], folder)).toEqual({
    ok: false,
    output: "springhare: 'taken' is not empty. Name a new or empty folder.\n",
  });
  expect(readdirSync(project)).toEqual(['.env']);
});
