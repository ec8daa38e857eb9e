import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../tools.mjs';

export const dist = join(root, 'dist');
export const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

/**
 * What users can import, from the `exports` of package.json. An output that ends in `.mjs` is an ES module.
 * @type {{ subpath: string, source: string, output: string }[]}
 */
export const entries = Object.entries(manifest.exports)
  .filter(([, target]) => target['springhare-source'])
  .map(([subpath, target]) => ({
    subpath,
    source: join(root, target['springhare-source']),
    output: join(root, target.default),
  }));

/** What the built modules import by name, and where that is in `dist/`. */
export const distImports = {
  '#console': './console/files.js',
  '#inversify': './inversify/index.js',
  '#loader': './loader/src/index.js',
  '#manifest': './package.json',
};

/** @param {string} source A file under `packages/`, whose place in `dist/` is the same. */
export function outputOf(source) {
  return source.replace(join(root, 'packages'), dist).replace(/\.ts$/, '.js');
}

export function writeDistManifest() {
  const { version, optionalDependencies } = manifest;
  const content = { type: 'commonjs', version, optionalDependencies, imports: distImports };
  writeFileSync(join(dist, 'package.json'), `${JSON.stringify(content, undefined, 2)}\n`);
}
