import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Database, RabbitApplication } from 'springhare';
import { expect, onTestFinished, test } from 'vitest';
import { lockDirectory } from '../../packages/database/src/drivers/directory-lock.js';
import { range } from './setup.js';

function newDirectory(name = 'data') {
  const parent = mkdtempSync(join(tmpdir(), 'springhare-test-'));
  onTestFinished(() => rmSync(parent, { recursive: true, force: true }));
  mkdirSync(join(parent, name));
  return join(parent, name);
}

async function run(dataDir: string) {
  const app = await RabbitApplication.run({
    ...{ settings: false, shutdownHooks: false, database: { embedded: { dataDir } } },
    rabbitmq: { embedded: true, logLevel: 'silent' },
  });
  onTestFinished(() => app.close());
  return app;
}

// A server changes nothing here.
const local = test.skipIf(process.env.TEST_POSTGRES_URL);

local('a data directory is refused while another process has it, and is free once that is killed', async () => {
  const dataDir = newDirectory();
  const source = `
    import { EmbeddedDriver } from './dist/database/src/index.js';
    const driver = await EmbeddedDriver.open(process.argv[1]);
    await driver.query('create table notes as select 1 as note');
    process.stdin.resume();
    console.log('committed');`;
  const args = ['--input-type=module', '-e', source, dataDir];
  const child = spawn(process.execPath, args, { stdio: ['pipe', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  const ended = once(child, 'exit');
  await Promise.race([once(child.stdout, 'data'), ended]);
  await expect(run(dataDir)).rejects.toThrow(`${dataDir} is in use by another embedded database`);

  child.kill('SIGKILL');
  await ended;
  const app = await run(dataDir);
  expect((await app.get(Database).query('select note from notes')).rows).toEqual([{ note: 1 }]);

  await app.close();
  await expect.poll(() => readdirSync(dataDir).filter((name) => name.includes('springhare'))).toEqual([]);
});

local('of many in one process that start together, one has the directory, however long its path', async () => {
  const directory = newDirectory('long'.repeat(40));
  const holders = (await Promise.all(range(4).map(() => lockDirectory(directory)))).filter(Boolean);
  expect(holders).toHaveLength(1);

  // As under a watcher, which starts the next before the last has closed.
  const next = lockDirectory(directory);
  await holders[0]!();
  await (await next)!();
  expect(readdirSync(directory)).toEqual([]);
});
