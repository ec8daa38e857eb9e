import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'rolldown';
import { root } from '../tools.mjs';
import { dist } from './manifest.mjs';

/** @type {import('rolldown').Plugin} */
const licences = {
  name: 'licences',
  generateBundle() {
    const paths = [...this.getModuleIds()].map((id) => id.replaceAll('\\', '/'));
    const folders = new Set(paths.flatMap((path) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
    const texts = [...folders].sort().map((folder) => {
      const { name, version } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
      return `# ${name} ${version}\n\n${readFileSync(join(folder, 'LICENSE'), 'utf8')}`;
    });
    this.emitFile({ type: 'asset', fileName: 'LICENSES.txt', source: texts.join('\n\n') });
  },
};

/**
 * inversify comes only as ES modules, which Jest cannot load. This copy makes the container of an application that
 * brings none. It keeps its metadata in the one reflect-metadata, as the user's own inversify does.
 */
export function buildInversify() {
  return build({
    cwd: root,
    input: { index: 'inversify' },
    platform: 'node',
    external: /^reflect-metadata/,
    plugins: [licences],
    experimental: { attachDebugInfo: 'none' },
    output: { dir: join(dist, 'inversify'), format: 'cjs', strict: true, comments: false },
  });
}
