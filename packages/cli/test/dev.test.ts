import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Broker } from 'springhare/broker';
import { expect, it, onTestFinished, vi } from 'vitest';
import { Run } from '../../../test/contract/cli/cli.js';
import { freePort } from '../../../test/rabbitmq/launcher/ports.js';
import { firstFreePair } from '../src/dev/broker.js';
import { Child } from '../src/dev/child.js';
import { watchSettings } from '../src/dev/settings-files.js';
import { removeStaleOutput } from '../src/dev/stale-output.js';

function inNewFolder() {
  const [before, folder] = [process.cwd(), mkdtempSync(join(tmpdir(), 'springhare-dev-'))];
  process.chdir(folder);
  onTestFinished(() => {
    process.chdir(before);
    rmSync(folder, { recursive: true });
  });
}

it('removes the output of a deleted source, and nothing else', () => {
  inNewFolder();
  for (const folder of ['src', 'dist']) mkdirSync(folder);
  writeFileSync('src/kept.ts', '');
  for (const [name, source] of Object.entries({
    kept: '../src/kept.ts',
    gone: '../src/gone.ts',
    other: '../lib/x.ts',
  })) {
    writeFileSync(`dist/${name}.js`, '');
    writeFileSync(`dist/${name}.js.map`, JSON.stringify({ version: 3, sourceRoot: '', sources: [source] }));
  }
  removeStaleOutput('dist');
  expect(readdirSync('dist')).toEqual(['kept.js', 'kept.js.map', 'other.js', 'other.js.map']);
});

it('watches a config folder that is made later', async () => {
  inNewFolder();
  const changed = vi.fn();
  onTestFinished(watchSettings(changed));
  mkdirSync('config');
  await expect.poll(() => changed).toHaveBeenCalledTimes(1);
  writeFileSync('config/application.yml', 'a: 1');
  await expect.poll(() => changed).toHaveBeenCalledTimes(2);
});

it('counts past an AMQP port that is in use', async () => {
  await using other = await Broker.start({ port: await freePort() });
  expect(await firstFreePair(other.port)).toBeGreaterThan(other.port);
});

it("avoids a console's port that is in use", async () => {
  await using other = await Broker.start({ port: await freePort() });
  const below = other.port - 10_000;
  expect(await firstFreePair(below)).toBeGreaterThan(below);
});

it('kills a program that ignores SIGTERM', async () => {
  const program = "process.on('SIGTERM', () => {}); setInterval(() => {}, 1000); console.log('ready')";
  const child = new Child(['--eval', program], process.env, 'pipe');
  await once(child.stdout, 'data');
  expect(await child.stop(10)).toBe(false);
  expect(await child.ended).toBe('SIGKILL');
});

it('names the cure for a missing tsconfig', async () => {
  const run = await new Run(['dev', 'dist/main.js', '--project', 'none.json']).finish();
  expect(run).toMatchObject({ status: 1, stderr: expect.stringContaining('with --project') });
});
