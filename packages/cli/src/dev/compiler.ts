import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { stripVTControlCharacters } from 'node:util';
import { Child } from './child.js';

const SUMMARY = /Found (\d+) errors?\b.*Watching for file changes/;

/** The path of the project's own `tsc`. */
export function findCompiler(project: string): string {
  if (!existsSync(project)) throw new Error(`There is no '${project}'. Name the project's tsconfig with --project.`);
  try {
    const manifest = createRequire(resolve('package.json')).resolve('typescript/package.json');
    return join(dirname(manifest), 'bin/tsc');
  } catch (cause) {
    throw new Error('TypeScript is not installed here. Run npm install --save-dev typescript.', { cause });
  }
}

/** Runs `tsc --watch`, shows what it says, and calls `compiled` after each round. A round with errors writes nothing. */
export function watchSources(tsc: string, project: string, compiled: (errors: number) => void): Child {
  const flags = ['--watch', '--preserveWatchOutput', '--noEmitOnError', '--pretty', `${process.stdout.isTTY === true}`];
  const compiler = new Child([tsc, '--project', resolve(project), ...flags], process.env, 'pipe');
  createInterface({ input: compiler.stdout }).on('line', (line) => {
    if (line) process.stdout.write(`${line}\n`);
    const summary = SUMMARY.exec(stripVTControlCharacters(line));
    if (summary) compiled(Number(summary[1]));
  });
  return compiler;
}
