import { spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));

/**
 * Runs a Node program from the project's root, and ends this process if it fails.
 * @param {string[]} args
 */
export function runNode(args) {
  const { status } = spawnSync(process.execPath, args, { cwd: root, stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
}

/**
 * Runs a command of an installed package.
 * @param {string} packageName
 * @param {string} command
 * @param {string[]} args
 */
export function runTool(packageName, command, args) {
  const require = createRequire(import.meta.url);
  const manifest = require.resolve(`${packageName}/package.json`);
  runNode([join(dirname(manifest), require(manifest).bin[command]), ...args]);
}
