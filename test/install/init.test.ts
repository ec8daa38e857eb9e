import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { Tethered } from '../rabbitmq/launcher/process.js';
import { run } from '../support/command.js';
import { succeed, userEnv } from './user-project.js';

const springhare = [process.execPath, resolve('dist/cli/src/main.js')];
const folder = mkdtempSync(join(tmpdir(), 'springhare-new-'));
afterAll(() => rmSync(folder, { recursive: true }));

test('a new project installs, passes its test and starts, and its Springhare can make the next', async () => {
  const project = join(folder, 'My Shop');
  expect(await succeed([...springhare, 'init', 'My Shop'], folder)).toContain('Created my-shop');
  await succeed(['npm', 'install', '--prefer-offline', '--no-audit', '--no-fund'], project);
  await succeed(['npm', 'run', 'prestart'], project);
  expect(await succeed(['npm', 'test'], project)).toContain('1 passed');

  const service = new Tethered(['npm', 'start', '--ignore-scripts', '--prefix', project], userEnv);
  onTestFinished(() => service.end('SIGKILL'));
  await service.prints(/Order 1 is confirmed[\s\S]*Order 1 gets a reminder/);

  await succeed([join(project, 'node_modules/.bin/springhare'), 'init', 'next'], folder);
  for (const file of ['.gitignore', 'src/orders.test.ts', 'vendor'])
    expect(existsSync(join(folder, 'next', file)), file).toBe(true);
});

test('--from names where Springhare comes from', async () => {
  const project = join(folder, 'empty');
  mkdirSync(project);
  await succeed([...springhare, 'init', '.', '--from', 'file:../springhare.tgz'], project);
  const { dependencies } = JSON.parse(readFileSync(join(project, 'package.json'), 'utf8'));
  expect(dependencies).toEqual({ springhare: 'file:../springhare.tgz' });
  expect(readdirSync(project)).not.toContain('vendor');
});

test('a folder that is not empty is refused, and left as it is', async () => {
  const project = join(folder, 'taken');
  mkdirSync(project);
  writeFileSync(join(project, '.env'), 'mine');
  expect(await run([...springhare, 'init', 'taken'], folder)).toEqual({
    ok: false,
    output: "springhare: 'taken' is not empty. Name a new or empty folder.\n",
  });
  expect(readdirSync(project)).toEqual(['.env']);
});
