import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inject } from 'vitest';
import { succeed } from './shell.js';

export { succeed, userEnv } from './shell.js';

/** The path of the package, which is packed once for all install tests. */
export const tarball = inject('tarball');

/** Takes the arguments of `npm install`. */
export async function install(folder: string, ...args: string[]): Promise<void> {
  await succeed(['npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', ...args], folder);
}

export async function createProject(folder: string, ...args: string[]): Promise<void> {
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
  await install(folder, ...args);
}
