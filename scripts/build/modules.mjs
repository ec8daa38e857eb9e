import { isBuiltin } from 'node:module';
import { join } from 'node:path';
import { build } from 'rolldown';
import { root } from '../tools.mjs';
import { dist, distImports, entries, manifest } from './manifest.mjs';
import { onDemand } from './on-demand.mjs';

const packages = join(root, 'packages');
const loader = join(packages, 'loader/src/index.ts');
const command = join(root, manifest.bin.springhare).replace(dist, packages).replace(/\.js$/, '.ts');
const esEntries = entries.filter(({ output }) => output.endsWith('.mjs'));
const commonEntries = entries.filter((entry) => !esEntries.includes(entry));

const common = {
  platform: 'node',
  tsconfig: join(root, 'tsconfig.build.json'),
  transform: { target: 'node20.19' },
  treeshake: false,
  experimental: { attachDebugInfo: 'none' },
};

const installed = { ...manifest.dependencies, ...manifest.optionalDependencies, ...manifest.peerDependencies };

/** @type {import('rolldown').Plugin} */
const libraries = {
  name: 'libraries',
  resolveId(id) {
    if (id === 'inversify') return { id: '#inversify', external: true };
    const isInstalled = Object.keys(installed).some((name) => `${id}/`.startsWith(`${name}/`));
    if (isInstalled || isBuiltin(id) || id in distImports) return { id, external: true };
  },
};

/** The loader has to run before an entry's first `require` of one of Node's modules. */
const loaderFirst = ({ facadeModuleId }) =>
  commonEntries.some(({ source }) => source === facadeModuleId) ? 'require("#loader");' : '';

/**
 * One CommonJS file for each source file, which `import` and `require` both load. Each refers straight to the file
 * that defines a name, so no call passes through the getter of a re-export.
 */
function buildCommonJs() {
  return build({
    ...common,
    input: [...commonEntries.map(({ source }) => source), command, loader],
    plugins: [onDemand, libraries],
    output: {
      dir: dist,
      format: 'cjs',
      preserveModules: true,
      preserveModulesRoot: packages,
      virtualDirname: 'generated',
      esModule: true,
      generatedCode: { symbols: false },
      exports: 'named',
      strict: true,
      comments: false,
      intro: loaderFirst,
    },
  });
}

/** For a peer that only `import` can load. All else that such an entry uses is the CommonJS build. */
function buildEsEntry({ source, output }) {
  return build({ ...common, input: source, external: () => true, output: { file: output, format: 'esm' } });
}

export function buildModules() {
  return Promise.all([buildCommonJs(), ...esEntries.map(buildEsEntry)]);
}
