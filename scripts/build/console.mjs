import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'vite';
import { root } from '../tools.mjs';
import { dist } from './manifest.mjs';

/** The console's files become one module, so that they go wherever a bundler takes the broker. */
export async function buildConsole() {
  const { output } = await build({ root: join(root, 'packages/console'), logLevel: 'warn', build: { write: false } });
  const contents = new Map(output.map((file) => [file.fileName, Buffer.from(file.code ?? file.source)]));
  const files = [...contents].map(([name, content]) => [`/${name}`, content.toString('base64')]);
  const folder = join(dist, 'console');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'files.js'), `exports.files = new Map(${JSON.stringify(files, undefined, 2)});\n`);
  writeFileSync(join(folder, 'LICENSES.txt'), contents.get('LICENSES.txt'));
}
