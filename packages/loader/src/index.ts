// The build runs this before each entry, as CommonJS. It has no imports, since they may be what does not work yet.
const { createRequire } = process.getBuiltinModule('node:module');
const { resolve } = process.getBuiltinModule('node:path');

const isInEsBundle = typeof __filename === 'undefined';
const here = isInEsBundle ? resolve(process.argv[1] ?? 'main') : __filename;

// esbuild leaves the `require` of Node's own modules, ours and amqplib's, to a global, which an ES module lacks.
if (isInEsBundle) globalThis.require ??= createRequire(here);

/** Has Node itself load a package from `node_modules`: no bundler sees it, and it runs outside Jest's sandbox. */
export function requireInstalled(name: string): unknown {
  const host: NodeJS.Process = process.getBuiltinModule('node:vm').runInThisContext('process');
  return host.getBuiltinModule('node:module').createRequire(here)(name);
}
