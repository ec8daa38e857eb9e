import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { globSync } from 'tinyglobby';
import { root, runTool } from '../tools.mjs';
import { dist, entries, manifest, outputOf } from './manifest.mjs';

/** @type {(from: string, to: string) => string} */
const specifier = (from, to) => `./${relative(dirname(from), to).replaceAll('\\', '/')}`;

/** TypeScript's `node10` resolution knows no `imports`, so names such as `#client` become paths. */
function withPaths(text, file) {
  const toPath = (_quoted, name) => `'${specifier(file, outputOf(join(root, manifest.imports[name])))}'`;
  return text.replace(/(?<=from |import\()['"](#[\w/-]+)['"]/g, toPath);
}

/** inversify is only an ES module: `node16` reads its types with a complaint, and `node10` takes them as `any`. */
function withInversify(text) {
  return text.replace(/^import .* from 'inversify'/gm, '// @ts-ignore\n$&');
}

/** `node10` knows no `exports` either, and finds these files through `typesVersions`. */
function writeSubpath({ subpath, output }) {
  const file = join(dist, 'subpaths', `${subpath}.d.ts`);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, `export * from '${specifier(file, output)}';\n`);
}

export function buildTypes() {
  runTool('typescript', 'tsc', ['-p', 'tsconfig.build.json']);
  for (const file of globSync('**/*.d.ts', { cwd: dist, absolute: true }))
    writeFileSync(file, withInversify(withPaths(readFileSync(file, 'utf8'), file)));
  for (const { output } of entries.filter(({ output }) => output.endsWith('.mjs')))
    renameSync(output.replace(/\.mjs$/, '.d.ts'), output.replace(/\.mjs$/, '.d.mts'));
  for (const entry of entries.filter(({ subpath }) => subpath !== '.')) writeSubpath(entry);
}
