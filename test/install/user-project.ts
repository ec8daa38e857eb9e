import { cpSync, existsSync, mkdirSync, readdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from 'vitest';
import { run } from '../support/command.js';

// A user's shell has none of what npm and vitest set, and the program must not find a broker address in it.
const inherited = Object.entries(process.env).filter(
  ([name]) => !/^(npm_(package|lifecycle|config_local_prefix)|NODE_ENV$|VITEST|RABBITMQ_|SPRING_)/.test(name),
);
export const userEnv = Object.fromEntries(inherited);

export async function succeed(command: string[], cwd: string): Promise<string> {
  const { ok, output } = await run(command, cwd, userEnv);
  expect(ok, `${command.join(' ')}\n${output}`).toBe(true);
  return output;
}

/** Packing runs the build, which would pull `dist` from under the other tests. So it is done on a copy. */
async function copyCheckout(folder: string): Promise<void> {
  const files = await succeed(['git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard'], '.');
  for (const file of files.split('\0').filter(existsSync)) cpSync(file, join(folder, file));
}

/** Each makes something for `npm install` in an empty folder, and gives its name. */
export const sources = {
  async 'npm pack'(folder: string): Promise<string> {
    await copyCheckout(folder);
    symlinkSync(realpathSync('node_modules'), join(folder, 'node_modules'), 'junction');
    await succeed(['npm', 'pack'], folder);
    return join(folder, readdirSync(folder).find((name) => name.endsWith('.tgz'))!);
  },

  async 'a git URL'(folder: string): Promise<string> {
    await copyCheckout(folder);
    const git = ['git', '-c', 'user.name=test', '-c', 'user.email=test@example.invalid', '-c', 'commit.gpgsign=false'];
    for (const args of [['init'], ['add', '.'], ['commit', '--message=Snapshot']])
      await succeed([...git, ...args], folder);
    return `git+${pathToFileURL(folder)}`;
  },
};

export async function createProject(folder: string, dependency: string): Promise<void> {
  const compilerOptions = {
    target: 'es2022',
    module: 'nodenext',
    strict: true,
    experimentalDecorators: true,
    emitDecoratorMetadata: true,
    rootDir: '.',
    outDir: 'out',
  };
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ name: 'shop', private: true, type: 'module' }));
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions }));
  await succeed(['npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', dependency], folder);
}
