import { readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { posix } from 'node:path';
import { globSync } from 'tinyglobby';
import { parseSync } from 'vite';
import { expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };

interface Import {
  file: string;
  /** The specifier, or for a relative one the path from the project's root. */
  target: string;
  kind: 'static' | 'dynamic' | 'type';
}

function importsOf(file: string): Import[] {
  const source = readFileSync(file, 'utf8');
  const { module, errors } = parseSync(file, source);
  expect(errors).toEqual([]);
  const found = (specifier: string, kind: Import['kind']): Import => {
    const target = specifier.startsWith('.') ? posix.join(posix.dirname(file), specifier) : specifier;
    return { file, target, kind };
  };
  return [
    ...module.staticImports.map(({ moduleRequest, entries }) =>
      found(moduleRequest.value, entries.length > 0 && entries.every((it) => it.isType) ? 'type' : 'static'),
    ),
    ...module.staticExports
      .flatMap(({ entries }) => entries)
      .flatMap(({ moduleRequest, isType }) =>
        moduleRequest ? found(moduleRequest.value, isType ? 'type' : 'static') : [],
      ),
    ...module.dynamicImports.flatMap(({ moduleRequest: { start, end } }) =>
      /['"]/.test(source[start]) ? found(source.slice(start + 1, end - 1), 'dynamic') : [],
    ),
  ];
}

const imports = globSync('packages/*/src/**/*.{ts,tsx}').flatMap(importsOf);
const packageOf = (path: string) => path.split('/')[1];
const libraryOf = (specifier: string) => /^(@[^/]+\/)?[^/]+/.exec(specifier)![0];

/** The imports under a folder that break a rule. A folder with no imports at all means that the rule is stale. */
function breaches(folder: string, breaks: (found: Import) => boolean): string[] {
  const under = imports.filter(({ file }) => file.startsWith(folder));
  expect(under.length, `imports under ${folder}`).toBeGreaterThan(0);
  return under.filter(breaks).map(({ file, target }) => `${file} imports ${target}`);
}

const mayImport = {
  conventions: [],
  context: [],
  client: ['conventions'],
  broker: ['conventions'],
  console: ['conventions'],
  database: ['conventions', 'client'],
  boot: ['conventions', 'context', 'client', 'database', 'broker'],
  nest: ['conventions', 'boot', 'context', 'client'],
  testing: ['conventions', 'boot', 'context', 'client', 'database', 'broker'],
  cli: ['conventions', 'boot', 'context', 'client', 'database', 'broker'],
};

test('imports between packages run one way', () => {
  const against = ({ file, target }: Import) =>
    // These two hold data: the built page, which the broker serves, and package.json.
    /^#(?!console$|manifest$)/.test(target) && !mayImport[packageOf(file)].includes(target.slice(1).split('/')[0]);
  expect(breaches('packages/', against)).toEqual([]);
});

test('a package reaches another only through its entry point', () => {
  const around = ({ file, target }: Import) =>
    libraryOf(target) === manifest.name || (target.startsWith('packages/') && packageOf(target) !== packageOf(file));
  expect(breaches('packages/', around)).toEqual([]);
});

test('the conventions import nothing, so that a browser can load them', () => {
  expect(breaches('packages/conventions/', ({ target }) => !target.startsWith('packages/conventions/'))).toEqual([]);
});

/** From the lowest. What is not named is a public class, which may use them all. */
const clientLayers = [
  ['support'],
  ['errors', 'message', 'logger', 'events', 'interceptor', 'strategies'],
  ['conversion'],
  ['options', 'replying'],
  ['topology'],
  ['contract', 'connection'],
  ['declaration'],
  ['sending'],
  ['delay', 'transaction'],
  ['parking'],
  ['template', 'listener'],
  ['relay'],
  ['delay-wiring'],
  ['wiring'],
];

test("the client's imports run down its layers, and only its public classes see the wiring", () => {
  const layerOf = (path: string) => {
    const layer = clientLayers.findIndex((names) => names.includes(path.split('/')[3].replace(/\.[jt]s$/, '')));
    return layer < 0 ? clientLayers.length : layer;
  };
  const upward = ({ file, target }: Import) => target.startsWith('packages/') && layerOf(target) > layerOf(file);
  expect(breaches('packages/client/', upward)).toEqual([]);
});

test('class members are hidden in one way, with `private`', () => {
  const hasHashName = (file: string) => /\.#\w/.test(readFileSync(file, 'utf8'));
  // A message's wire form must be hidden at run time too, and every other way slows each delivery.
  const exempt = ['packages/client/src/message.ts'];
  expect(globSync('packages/*/src/**/*.{ts,tsx}').filter(hasHashName)).toEqual(exempt);
});

test("only the client's connection folder imports amqplib", () => {
  const outside = ({ file, target }: Import) =>
    libraryOf(target) === 'amqplib' && !file.startsWith('packages/client/src/connection/');
  expect(breaches('packages/', outside)).toEqual([]);
});

test("the broker does without the container's libraries", () => {
  const libraries = /^(inversify|@inversifyjs\/.*|reflect-metadata|class-transformer)$/;
  expect(breaches('packages/broker/', ({ target }) => libraries.test(libraryOf(target)))).toEqual([]);
});

test("the broker's model knows no sockets, no disk and no adapter", () => {
  const io = /^(node:)?(net|tls|dgram|https?|http2|fs|ws|lmdb|hono)$|^packages\/broker\/src\/(?!model\/)/;
  const reaches = ({ target }: Import) => io.test(target) || io.test(libraryOf(target));
  expect(breaches('packages/broker/src/model/', reaches)).toEqual([]);
});

test('boot loads the broker only on demand', () => {
  expect(breaches('packages/boot/', ({ target, kind }) => target === '#broker' && kind === 'static')).toEqual([]);
});

test('the libraries of the database and the data directory are loaded only on demand', () => {
  const libraries = ['pg', '@electric-sql/pglite', 'croner', 'lmdb'];
  expect(breaches('packages/', ({ target, kind }) => libraries.includes(target) && kind === 'static')).toEqual([]);
});

test('what the installed package imports is installed with it', () => {
  const installed = Object.keys({
    ...manifest.dependencies,
    ...manifest.optionalDependencies,
    ...manifest.peerDependencies,
  });
  const missing = ({ file, target }: Import) =>
    // The console is bundled when it is built.
    packageOf(file) !== 'console' &&
    !/^(#|packages\/)/.test(target) &&
    !isBuiltin(target) &&
    !installed.includes(libraryOf(target));
  expect(breaches('packages/', missing)).toEqual([]);
});
