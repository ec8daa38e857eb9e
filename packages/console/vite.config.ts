import { readFileSync } from 'node:fs';
import { defaultClientConditions, defineConfig, type Plugin } from 'vite';

// Vite's own list of licences misses the fonts and what only the worker imports.
const BUNDLED = [
  'preact',
  'uplot',
  'lucide',
  '@dagrejs/dagre',
  '@dagrejs/graphlib',
  '@fontsource-variable/figtree',
  '@fontsource-variable/jetbrains-mono',
];

function licenceOf(name: string): string {
  return `# ${name}\n\n${readFileSync(new URL(`../../node_modules/${name}/LICENSE`, import.meta.url), 'utf8')}`;
}

const licences: Plugin = {
  name: 'licences',
  generateBundle(): void {
    this.emitFile({ type: 'asset', fileName: 'LICENSES.txt', source: BUNDLED.map(licenceOf).join('\n\n') });
  },
};

export default defineConfig({
  base: './',
  plugins: [licences],
  resolve: { conditions: ['springhare-source', ...defaultClientConditions] },
  build: {
    // Inlined assets would need a looser content security policy.
    assetsInlineLimit: 0,
    cssTarget: ['chrome123', 'firefox128', 'safari17.5'],
  },
  server: { proxy: { '/api': { target: 'http://localhost:15672' } } },
});
