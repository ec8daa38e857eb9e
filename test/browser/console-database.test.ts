import { Database, Outbox, RabbitApplication, Scheduler } from 'springhare';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startConsole } from '../../packages/cli/src/console/server.js';
import { openTables } from '../../packages/cli/src/remote/database.js';
import { createDatabase, startPostgres } from '../postgres/launcher.js';
import { useTarget } from '../support/target.js';
import { answer, button, complete, textOf, textsOf, useConsole } from './support/console.js';

const target = useTarget({ managementPort: 0 });
const closing = [];
let app: RabbitApplication;
beforeAll(async () => {
  const server = await startPostgres();
  closing.unshift(server);
  const url = await createDatabase(server.url);
  app = await RabbitApplication.run({
    components: [],
    settings: false,
    shutdownHooks: false,
    database: { url },
    rabbitmq: { url: target.url, logLevel: 'silent' },
  });
  const tables = await openTables(url, undefined, '--database');
  const served = await startConsole({ broker: target, tables, port: 0 });
  closing.unshift(served, tables, app);
  Object.assign(target, { consoleUrl: served.url });
});
afterAll(async () => {
  for (const each of closing) await each.close();
});
const broker = useConsole(target);

test('lists schedules, and cancels only the one that it has shown', async () => {
  const schedule = (id: string, hours: number) =>
    app.get(Scheduler).schedule('', 'reminders', id, { id, delay: hours * 3_600_000 });
  await Promise.all([schedule('unpaid-2', 2), schedule('unpaid-1', 1), schedule('other', 3)]);
  const page = await broker.open('#/schedules?name=unpaid');
  await textsOf(page.locator('.headline')).toEqual(['unpaid-1', 'unpaid-2']);
  await button(page, 'Cancel').first().click();
  await complete(page, 'Cancel the schedule');
  await textsOf(page.locator('.headline')).toEqual(['unpaid-2']);
  await button(page, 'Cancel').click();
  await schedule('unpaid-2', 5);
  await answer(page, 'Cancel the schedule');
  await textOf(page.getByRole('alert')).toContain('no longer waiting');
  expect((await app.get(Scheduler).list()).map(({ id }) => id)).toEqual(['other', 'unpaid-2']);
});

test("offers no way to cancel a saga's timeout behind its back", async () => {
  await app.get(Scheduler).schedule('', 'reminders', 'due', { id: 'saga-timeout-t', delay: 3_600_000 });
  const page = await broker.open('#/schedules?name=saga');
  await textOf(page.locator('.message')).toContain('a saga’s timeout');
  expect(await button(page, 'Cancel').count()).toBe(0);
  await app.get(Scheduler).cancel('saga-timeout-t');
});

test('lists an unsent message with its error, and has it sent again', async () => {
  await app.get(Scheduler).schedule('', 'missing', 'stuck', { delay: 0 });
  await expect.poll(() => app.get(Outbox).listParked()).toHaveLength(1);
  const page = await broker.open('#/outbox');
  await textOf(page.locator('.message')).toMatch(/parked.*missing.*stuck/);
  await broker.channel.assertQueue('missing');
  await button(page, 'Send again').click();
  await expect.poll(() => broker.depth('missing')).toBe(1);
});

test('lists sagas, to administrators alone', async () => {
  await app
    .get(Database)
    .query(
      `insert into springhare.sagas (name, key, state, timeouts) values ('Order', '7', '{"paid":false}', '{"unpaid":"t"}')`,
    );
  await textOf((await broker.open('#/sagas')).locator('tbody tr')).toBe('Order7{"paid":false}unpaidopen');
  await textOf((await broker.openAs('clerk', 'monitoring', '#/sagas')).locator('main')).toContain(
    'needs the tag administrator',
  );
});
