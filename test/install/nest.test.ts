import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ConnectionFactory, RabbitAdmin } from 'springhare';
import { Broker } from 'springhare/broker';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { postJson, Running } from './running.js';
import { install, succeed, tarball } from './user-project.js';

const FIXTURES = 'test/install/fixtures/nest';
const folder = mkdtempSync(join(tmpdir(), 'springhare-nest-'));
afterAll(() => rmSync(folder, { recursive: true }));

// Nest 11 is CommonJS and gets TypeScript 5. Nest 12 comes only as ES modules, and gets TypeScript 7.
describe.each(['11', '12'])('under Nest %s', (version) => {
  const project = join(folder, version);
  const bin = (name: string) => join(project, 'node_modules/.bin', name);

  beforeAll(async () => {
    for (const part of ['program', version]) cpSync(join(FIXTURES, part), project, { recursive: true });
    await install(project, tarball);
    await succeed([bin('tsc')], project);
  });

  async function start() {
    const broker = await Broker.start({ port: 0 });
    onTestFinished(() => broker.close());
    const connection = new ConnectionFactory({ url: broker.url });
    onTestFinished(() => connection.close());
    const program = new Running([process.execPath, 'dist/main.js'], project, { RABBITMQ_URL: broker.url });
    const [, url] = await program.prints(/Listening at (\S+)\n/);
    return { program, url, admin: new RabbitAdmin(connection) };
  }

  test('a listener gets what an HTTP request sends, unless its guard or the global pipe refuses it', async () => {
    const { program, url, admin } = await start();
    const place = async (order: object, tenant: string) =>
      expect(await postJson(`${url}/orders`, order, { tenant })).toBe(201);
    await place({ id: 1 }, 'stranger');
    await place({ id: 2, discount: 100 }, 'acme');
    await place({ id: 3 }, 'acme');

    const { input: output } = await program.prints(/Billed order 3/);
    expect(output).not.toMatch(/Billed order [12]/);
    await expect
      .poll(async () => (await admin.listParked('orders')).map(({ error }) => error))
      .toEqual([expect.stringContaining('TenantGuard'), expect.stringContaining('discount should not exist')]);
  });

  test('SIGTERM lets a running handler finish before its providers are destroyed', async () => {
    const { program, url, admin } = await start();
    await postJson(`${url}/reports`, {});
    await program.prints(/The yearly report has begun/);

    const ended = program.end('SIGTERM');
    await expect.poll(() => admin.getQueueInfo('orders')).toMatchObject({ consumerCount: 0 });
    process.kill(program.pid, 'SIGUSR2');
    await ended;
    await program.prints(/The yearly report is done.*The ledger is closed/s);
    await expect.poll(() => admin.getQueueInfo('reports')).toMatchObject({ consumerCount: 0, messageCount: 0 });
  });

  // Under Nest 11, `npm test` runs the module's own tests.
  if (version === '11') return;
  test("the module's own tests pass", async () => {
    cpSync('packages/nest/test', join(project, 'test'), { recursive: true });
    await succeed([bin('vitest'), 'run'], project, { NO_COLOR: '1' });
  });
});
