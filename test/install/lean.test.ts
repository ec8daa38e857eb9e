import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Broker } from '#broker';
import { run } from '../support/command.js';
import { FIXTURE, type Group, PASSED, writeEntry } from './scenarios.js';
import { createProject, succeed, tarball, userEnv } from './user-project.js';

const folder = mkdtempSync(join(tmpdir(), 'springhare-lean-'));
const project = join(folder, 'shop');
const node = process.execPath;
const env = { ...userEnv, TMPDIR: folder };

beforeAll(async () => {
  await createProject(project, '--omit=optional', tarball);
  cpSync(join(FIXTURE, 'src'), join(project, 'src'), { recursive: true });
  for (const name of ['both-ways.mjs', 'service.cjs']) cpSync(join('test/install/fixtures', name), join(project, name));
});
afterAll(() => rmSync(folder, { recursive: true }));

test('--omit=optional installs neither lmdb nor an optional peer', () => {
  const names = ['lmdb', '@lmdb', 'pg', '@electric-sql/pglite', 'class-validator', 'vitest', '@nestjs/common'];
  expect(names.filter((name) => existsSync(join(project, 'node_modules', name, 'package.json')))).toEqual([]);
});

test('a service on a broker elsewhere loads neither the bundled broker nor an HTTP server', async () => {
  await using broker = await Broker.start({ port: 0 });
  const loaded = await succeed([node, 'service.cjs', broker.url], project);
  expect(loaded).toMatch(/dist\/client\/[\s\S]*NativeModule net$/m);
  expect(loaded.match(/dist\/(broker|console)\/.*|node_modules\/(@?hono|ws)\/.*|NativeModule http.*/g)).toBeNull();
});

test('import and require give the same classes', async () => {
  expect(await succeed([node, 'both-ways.mjs'], project)).toContain('one copy');
});

test('the command says what a data directory needs', async () => {
  const { ok, output } = await run([join(project, 'node_modules/.bin/springhare'), 'broker'], project, env);
  expect({ ok, output }).toEqual({
    ok: false,
    output: expect.stringMatching(/^springhare: .*npm install lmdb@\d.*\n$/),
  });
});

test('what is built into the package comes with its licences', () => {
  const licences = (name: string) => readFileSync(join(project, 'node_modules/springhare/dist', name, 'LICENSES.txt'));
  expect(String(licences('inversify'))).toMatch(/# @inversifyjs\/core .*\n\n.*MIT/);
  expect(String(licences('console'))).toContain('# preact');
});

describe.for(['cjs', 'esm'])('an esbuild bundle (%s), away from node_modules', (format) => {
  async function bundleAndRun(group: Group) {
    const bundle = join(folder, format === 'esm' ? 'main.mjs' : 'main.cjs');
    writeEntry(join(project, 'src/main.ts'), 'program', [group]);
    const flags = ['--bundle', '--platform=node', `--format=${format}`, '--log-level=warning', `--outfile=${bundle}`];
    expect(await succeed([resolve('node_modules/.bin/esbuild'), 'src/main.ts', ...flags], project)).toBe('');
    return run([node, bundle], folder, env);
  }

  test('runs the client, the broker with its console, settings and the test kit', async () => {
    expect(await bundleAndRun('core')).toEqual({ ok: true, output: expect.stringContaining(PASSED) });
  });

  test.for([
    ['durable', 'lmdb'],
    ['pglite', '@electric-sql/pglite'],
  ] as const)('says what to install (%s)', async ([group, name]) => {
    expect(await bundleAndRun(group)).toEqual({ ok: false, output: expect.stringContaining(`npm install ${name}`) });
  });
});
