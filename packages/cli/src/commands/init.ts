import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import type { Command } from 'commander';
import { examples } from '../help.js';
import { manifest, packInto, tarballName } from '../init/own-package.js';
import { filesOf, type Project } from '../init/template.js';
import { print } from '../output/print.js';

export function register(program: Command): void {
  const command = program
    .command('init <dir>')
    .description('create a service with a contract, a listener and tests, in a new or empty folder')
    .option('--nest', 'make it a NestJS application')
    .option(
      '--from <spec>',
      'where npm gets Springhare: a version, a git URL or a tarball (default: a copy of this one)',
    )
    .action(init);
  examples(command, ['springhare init shop', 'springhare init shop --nest']);
}

async function init(dir: string, { from, nest }: { from?: string; nest?: boolean }): Promise<void> {
  const folder = resolve(dir);
  if (existsSync(folder)) {
    if (!statSync(folder).isDirectory()) throw new Error(`'${dir}' is a file. Name a new or empty folder.`);
    if (readdirSync(folder).length > 0) throw new Error(`'${dir}' is not empty. Name a new or empty folder.`);
  }
  const tarball = `vendor/${tarballName}`;
  if (!from) await packInto(join(folder, tarball));

  const project: Project = {
    template: nest ? 'nest' : 'service',
    name: packageName(folder),
    springhare: from ? specIn(folder, from) : `file:${tarball}`,
  };
  for (const [path, text] of filesOf(project)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text, { flag: 'wx' });
  }
  await print(`Created ${project.name} in ${folder}. There, run:\n\n  npm install\n  npm test\n  npm run dev`);
}

/** npm looks for a file from the project's folder, and not from where it was typed. */
function specIn(folder: string, from: string): string {
  const file = from.replace(/^file:/, '');
  return existsSync(file) ? `file:${relative(folder, resolve(file))}` : from;
}

/** npm allows few characters in a name, and no package may depend on one of its own name. */
function packageName(folder: string): string {
  const name = basename(folder)
    .toLowerCase()
    .match(/[a-z0-9]+/g)
    ?.join('-');
  return name && name !== manifest.name ? name : 'service';
}
