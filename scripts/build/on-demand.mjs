import { parseSync } from 'vite';

/** These read native code or WebAssembly from their own folders, so they work in no bundle and in no sandbox. */
const WITH_OWN_FILES = ['lmdb', '@electric-sql/pglite'];

/** @param {string} name */
function lateRequire(name) {
  const load = WITH_OWN_FILES.includes(name) ? 'require("#loader").requireInstalled' : 'require';
  const body = `const library = ${load}("${name}"); return { default: library, ...library };`;
  // A bundler passes over a package that is not installed only if its `require` stands directly in a `try`.
  return `(async () => { try { ${body} } catch (error) { throw error; } })()`;
}

/**
 * Makes each `import('library')` a late `require`, since Jest has no `import()` in CommonJS.
 * @type {import('rolldown').Plugin}
 */
export const onDemand = {
  name: 'on-demand',
  renderChunk(code, { fileName }) {
    if (!code.includes('import(')) return;
    let result = code;
    for (const { start, end, moduleRequest } of parseSync(fileName, code).module.dynamicImports.toReversed()) {
      const [, name] = /^"(.+)"$/.exec(code.slice(moduleRequest.start, moduleRequest.end)) ?? [];
      if (name) result = result.slice(0, start) + lateRequire(name) + result.slice(end);
    }
    return result;
  },
};
