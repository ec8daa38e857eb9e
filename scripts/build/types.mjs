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

/** The declarations are CommonJS, from which TypeScript reads an ES module's types only when it is told to. */
function withInversify(text) {
  const typeImport = (_line, names) =>
    `import type {${names.replaceAll('type ', '')}} from 'inversify' with { 'resolution-mode': 'import' }`;
  return text.replace(/import (?:type )?\{(.*)\} from 'inversify'/g, typeImport);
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
