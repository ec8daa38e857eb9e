import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Postgres, startPostgres } from '../postgres/launcher.js';
import { tsc as tsc7 } from '../support/command.js';
import { FIXTURE, type Group, PASSED, writeEntry } from './scenarios.js';
import { install, succeed, tarball } from './user-project.js';

const folder = mkdtempSync(join(tmpdir(), 'springhare-toolchains-'));
const project = join(folder, 'project');
const bin = (name: string) => join(project, 'node_modules/.bin', name);
const node = process.execPath;
let postgres: Postgres;

beforeAll(async () => {
  cpSync(FIXTURE, project, { recursive: true });
  await install(project, tarball);
  postgres = await startPostgres();
});
afterAll(async () => {
  await postgres?.close();
  rmSync(folder, { recursive: true });
});

/** A copy of the fixture that uses the one installation. `run` resolves to the output of a command that succeeds. */
async function workspace(type: 'module' | 'commonjs') {
  const cwd = mkdtempSync(join(project, 'workspace-'));
  cpSync(FIXTURE, cwd, { recursive: true });
  if (type === 'module') writeFileSync(join(cwd, 'package.json'), JSON.stringify({ type }));
  const env = {
    TOOLCHAIN_POSTGRES_URL: await postgres.createDatabase(),
    TMPDIR: folder,
    NO_COLOR: '1',
    DENO_DIR: join(folder, 'deno'),
    DENO_NO_UPDATE_CHECK: '1',
    DO_NOT_TRACK: '1',
  };
  return { cwd, file: (name: string) => join(cwd, name), run: (...command: string[]) => succeed(command, cwd, env) };
}

const light: Group[] = ['core', 'validation', 'durable'];
const databases: Group[] = ['pglite', 'postgres'];

test('Jest with ts-jest, as `nest new` sets it up', async () => {
  const { file, run } = await workspace('commonjs');
  writeEntry(file('src/all.spec.ts'), 'jest', [...light, 'inferred', ...databases], '');
  const output = await run(bin('jest'));
  expect(output).toMatch(/Tests: +13 passed/);
  expect(output).not.toMatch(/did not exit|Warning/);
});

test('Jest with swc, with several files in one process', async () => {
  const { file, run } = await workspace('commonjs');
  const jest = { rootDir: 'src', testRegex: 'spec\\.ts$', transform: { '^.+\\.(t|j)s$': '@swc/jest' } };
  writeFileSync(file('package.json'), JSON.stringify({ jest }));
  writeEntry(file('src/all.spec.ts'), 'jest', [...light, 'inferred', ...databases], '');
  writeEntry(file('src/again.spec.ts'), 'jest', ['durable', 'pglite'], '');
  const output = await run(bin('jest'), '--runInBand');
  expect(output).toMatch(/Tests: +15 passed/);
  expect(output).not.toMatch(/did not exit|Warning/);
});

test('vitest, with its fixture', async () => {
  const { file, run } = await workspace('module');
  writeEntry(file('src/all.test.ts'), 'vitest', [...light, 'inferred', 'container', 'postgres']);
  expect(await run(bin('vitest'), 'run', '--root', '.', '.test.ts')).toMatch(/Tests +10 passed/);
});

test.for([
  ['5', 'module', { module: 'nodenext' }],
  ['5', 'commonjs', { module: 'node16' }],
  ['5', 'commonjs', { module: 'commonjs', moduleResolution: 'node10' }],
  ['7', 'module', { module: 'nodenext' }],
  ['7', 'commonjs', { module: 'nodenext' }],
] as const)('tsc %s in a %s package with %j, and node:test', async ([version, type, modules]) => {
  const { file, run } = await workspace(type);
  const compilerOptions = {
    ...modules,
    target: 'es2022',
    types: ['node'],
    strict: true,
    esModuleInterop: true,
    experimentalDecorators: true,
    emitDecoratorMetadata: true,
    rootDir: 'src',
    outDir: 'out',
  };
  writeFileSync(file('tsconfig.json'), JSON.stringify({ compilerOptions, files: ['src/all.ts'] }));
  const groups: Group[] = type === 'module' ? ['core', 'inferred', 'container'] : ['core', 'inferred'];
  writeEntry(file('src/all.ts'), 'node:test', groups);
  await run(version === '5' ? bin('tsc') : tsc7);
  expect(await run(node, '--test', '--test-reporter=tap', 'out/all.js')).toContain(`# pass ${groups.length + 3}\n`);
});

test.for(['commonjs', 'module'] as const)('swc in a %s package', async (type) => {
  const { file, run } = await workspace(type);
  writeEntry(file('src/main.ts'), 'program', [...light, 'inferred']);
  await run(bin('swc'), 'src', '--out-dir', 'out', '--config', `module.type=${type === 'module' ? 'es6' : type}`);
  expect(await run(node, 'out/src/main.js')).toContain(PASSED);
});

test.for(['commonjs', 'module'] as const)('tsx in a %s package', async (type) => {
  const { file, run } = await workspace(type);
  writeEntry(file('src/main.ts'), 'program', [...light, 'container']);
  expect(await run(bin('tsx'), 'src/main.ts')).toContain(PASSED);
});

test.for(['cjs', 'esm'])('an esbuild bundle (%s) takes in pg and class-validator', async (format) => {
  const { file, run } = await workspace('module');
  writeEntry(file('src/main.ts'), 'program', ['validation', 'postgres', 'container']);
  const bundle = join(folder, format === 'esm' ? 'main.mjs' : 'main.cjs');
  await run(
    bin('esbuild'),
    'src/main.ts',
    '--bundle',
    '--platform=node',
    '--keep-names',
    `--format=${format}`,
    `--outfile=${bundle}`,
  );
  expect(await run(node, bundle)).toContain(PASSED);
});

test.for(['cjs', 'esm'])('an esbuild bundle (%s) finds lmdb and PGlite beside it', async (format) => {
  const { file, run } = await workspace('module');
  writeEntry(file('src/main.ts'), 'program', ['durable', 'pglite']);
  const bundle = format === 'esm' ? 'main.mjs' : 'main.cjs';
  await run(
    bin('esbuild'),
    'src/main.ts',
    '--bundle',
    '--platform=node',
    '--keep-names',
    `--format=${format}`,
    `--outfile=${bundle}`,
  );
  expect(await run(node, bundle)).toContain(PASSED);
});

test.for([
  ['bun', '--no-install'],
  ['deno', '--allow-all'],
])('%s', async ([name, flag]) => {
  const { file, run } = await workspace('module');
  writeEntry(file('src/main.ts'), 'program', ['core', 'inferred', 'validation'], '.ts');
  expect(await run(bin(name!), 'run', flag!, 'src/main.ts')).toContain(PASSED);
});
