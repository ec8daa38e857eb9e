import { randomUUID } from 'node:crypto';
import { inspect } from 'node:util';
import { Component, Database, RabbitListener, RabbitTemplate, Scheduled, Scheduler } from 'springhare';
import { expect, test } from 'vitest';
import { freePort } from '../rabbitmq/launcher/ports.js';
import { run } from '../support/command.js';
import { deploy, query, recorder } from './support.js';

const everythingIn = (value: unknown) => inspect(value, { depth: 20, showHidden: true, maxStringLength: null });
const changed = (url: string, parts: Partial<URL>) => Object.assign(new URL(url), parts).href;

/** A user who may connect and do nothing else. */
async function createUser(superuserUrl: string) {
  const [username, password] = [`user_${randomUUID().slice(0, 8)}`, randomUUID()];
  await query(superuserUrl, `create user ${username} password '${password}'`);
  await query(superuserUrl, `revoke all on database ${new URL(superuserUrl).pathname.slice(1)} from public`);
  await query(superuserUrl, `grant connect on database ${new URL(superuserUrl).pathname.slice(1)} to ${username}`);
  return { username, password, url: changed(superuserUrl, { username, password }) };
}

test.each([
  ['springhare', []],
  ['messaging', ['--schema', 'messaging']],
])('a user who cannot create works on the tables of `springhare database sql`, in %s', async (schema, flags) => {
  const { url, start, complaints } = await deploy();
  const printed = await run([process.execPath, 'dist/cli/src/main.js', 'database', 'sql', ...flags]);
  expect(printed).toMatchObject({ ok: true });
  await query(url, printed.output);
  const user = await createUser(url);
  await query(
    url,
    `grant usage on schema ${schema} to ${user.username};
     grant select, insert, update, delete on all tables in schema ${schema} to ${user.username}`,
  );
  let ticks = 0;
  @Component()
  class Shop {
    constructor(private readonly scheduler: Scheduler) {}

    @RabbitListener({ queuesToDeclare: 'placed', inbox: true })
    async placed(order: object): Promise<void> {
      await this.scheduler.schedule('', 'due', order, { id: 'due', delay: 1 });
    }

    @Scheduled({ fixedRate: 200 })
    tick(): void {
      ticks++;
    }
  }
  const { Recorder, payloads } = recorder('due');

  const app = await start([Shop, Recorder], { database: { url: user.url, schema } });
  await app.get(Database).transaction(() => app.get(RabbitTemplate).convertAndSend('', 'placed', { id: 1 }));

  await expect.poll(payloads).toEqual([{ id: 1 }]);
  await expect.poll(() => ticks).toBeGreaterThan(1);
  expect(complaints()).toEqual([]);
});

test('a user who cannot create, and finds no tables, is told of the command', async () => {
  const { url, start } = await deploy();
  const user = await createUser(url);
  await expect(start([], { database: { url: user.url } })).rejects.toThrow('springhare database sql');
});

const password = 'hunter2-not-for-logs';

test.each<[string, RegExp, (url: string) => string | Promise<string>]>([
  ['is wrong', /password authentication failed/, (url) => changed(url, { password })],
  [
    'is wrong, and a parameter',
    /password authentication failed/,
    (url) => changed(url, { password: '', search: `password=${password}` }),
  ],
  ['is for a closed port', /ECONNREFUSED/, async (url) => changed(url, { password, port: String(await freePort()) })],
  ['is in a URL that cannot be read', /url/i, (url) => changed(url, { password }).replace(/:\d+\//, ':port/')],
])('a password that %s is in no error and no log', async (_, reason, change) => {
  const { url, start, log } = await deploy();
  const database = { url: await change(url) };
  const error = await start([], { database, rabbitmq: { startupTimeout: 1000 } }).catch((error) => error);
  expect(error.message).toMatch(reason);
  expect(everythingIn([error, log])).not.toContain(password);
});

test('a password that is changed under a running application is in no error, log, health or bean', async () => {
  const { url, start, log } = await deploy();
  const user = await createUser(url);
  await query(url, `grant create on database ${new URL(url).pathname.slice(1)} to ${user.username}`);
  const app = await start([], { database: { url: user.url } });
  const db = app.get(Database);

  await query(url, `alter user ${user.username} password 'another'`);
  await query(url, 'select pg_terminate_backend(pid, 60000) from pg_stat_activity where usename = $1', [user.username]);
  await expect.poll(() => app.health().status, { timeout: 60_000 }).toBe('DOWN');
  const error = await db.query('select 1').catch((error) => error);

  expect(error).toBeInstanceOf(Error);
  expect(everythingIn([error, log, app.health(), app, db, app.get(Scheduler)])).not.toContain(user.password);
  await query(url, `alter user ${user.username} password '${user.password}'`);
  await expect.poll(() => app.health().status, { timeout: 60_000 }).toBe('UP');
});
