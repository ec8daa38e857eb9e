import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { folderWith } from './support.js';

const shop = join(import.meta.dirname, 'fixtures/programs/shop.mjs');
const springhare = (cwd: string, ...args: string[]) =>
  promisify(execFile)(process.execPath, [resolve('dist/cli/src/main.js'), ...args], { cwd });

it("describes a program's main module without running the application, and exits", async () => {
  const folder = folderWith({});
  const { stderr } = await springhare(folder, 'asyncapi', shop, '--output', 'api.yml');
  expect(stderr).toBe('Starting\nWrote api.yml.\n');
  expect(parse(readFileSync(join(folder, 'api.yml'), 'utf8'))).toMatchObject({
    info: { title: 'Shop' },
    channels: { jobs: { address: 'jobs' } },
  });
});

it('prints definitions alone, under the chosen profile', async () => {
  const folder = folderWith({ 'application-eu.yml': 'queue: eu.jobs' });
  const { stdout } = await springhare(folder, 'definitions', shop, '--profiles', 'eu', '--vhost', 'shop');
  expect(JSON.parse(stdout).queues).toMatchObject([{ name: 'eu.jobs', vhost: 'shop' }, { name: 'eu.jobs.parked' }]);
});

it('fails for a module that describes no application', async () => {
  await expect(springhare(folderWith({ 'empty.mjs': '' }), 'asyncapi', 'empty.mjs')).rejects.toMatchObject({
    code: 1,
    stderr: expect.stringContaining('empty.mjs does not call RabbitApplication.run'),
  });
});

it('keeps a scan from importing the module that waits for it, however that is started', async () => {
  const main = join(import.meta.dirname, 'fixtures/programs/scanning/main');
  expect((await promisify(execFile)(process.execPath, [main])).stdout).toBe('Worker.work\n');
  const { stdout } = await springhare(folderWith({}), 'asyncapi', `${main}.js`);
  expect(JSON.parse(stdout).channels).toHaveProperty('jobs');
});
