import { existsSync, readFileSync, rmSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { globSync } from 'tinyglobby';

/** tsc leaves what it made of a deleted source, and a scan would go on running that listener. The source map tells. */
export function removeStaleOutput(folder: string): void {
  const maps = globSync('**/*.{js,cjs,mjs}.map', { cwd: folder, absolute: true, ignore: ['**/node_modules/**'] });
  for (const map of maps.filter(hasLostItsSource)) {
    for (const file of [map.slice(0, -'.map'.length), map]) rmSync(file, { force: true });
  }
}

/** Only for a map such as tsc writes: of one source, in a folder of sources that exists. Anything else is not ours to remove. */
function hasLostItsSource(map: string): boolean {
  const text = readFileSync(map, 'utf8');
  const [, root, rest] = /"sources":\["((?:\.\.\/)+[^"/]+)\/([^"\\]+\.[cm]?tsx?)"\]/.exec(text) ?? [];
  if (root === undefined || rest === undefined || /"sourceRoot":"[^"]/.test(text)) return false;
  const sources = resolve(dirname(map), root);
  return existsSync(sources) && !existsSync(resolve(sources, rest));
}
