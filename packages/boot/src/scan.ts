import { realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { AmqpError, messageOf } from '#client';
import { type Class, componentAnnotation, isClass, lineage } from '#context';
import { scheduledMethods } from './database/scheduled.js';
import { listeners } from './listeners/decorators.js';

export interface ScanOptions {
  /** Globs of modules to import; one that starts with `!` excludes. */
  patterns: string | readonly string[];
  /** The folder that the globs start from, such as `new URL('.', import.meta.url)`. Default: the working directory. */
  directory?: string | URL;
}

export type Scan = string | readonly string[] | ScanOptions;

type Exports = Readonly<Record<string, object | undefined>>;

const NEVER = ['**/node_modules/**', '**/*.d.{ts,mts,cts}', '**/*.{test,spec}.*'];

/** The exported classes with `@Component`, `@Service`, `@Configuration`, `@RabbitListener` or `@Scheduled`, in the order of their paths. */
export async function scanComponents(scan: Scan): Promise<object[]> {
  const { patterns, directory = '.' } = typeof scan === 'object' && 'patterns' in scan ? scan : { patterns: scan };
  const cwd = directory instanceof URL ? fileURLToPath(directory) : directory;
  const { glob } = await import('tinyglobby');
  const files = await glob(patterns, { cwd, absolute: true, ignore: NEVER });
  // Importing the module that is awaiting this scan would never finish.
  const entry = entryPoint();
  const modules = files.filter((file) => /\.[cm]?[jt]sx?$/.test(file) && realpathSync(file) !== entry).sort();
  const found = new Set<Class>();
  for (const file of modules) for (const component of componentsIn(await importModule(file))) found.add(component);
  if (found.size > 0) return withoutBases([...found]);
  throw new AmqpError(
    'INVALID_COMPONENT',
    `The scan of ${[patterns].flat().join(', ')} in ${cwd} matched ${modules.length} modules and found no component. ` +
      'Export the decorated classes, and match the files that Node runs: the compiled ones, after tsc.',
  );
}

/** As Node found it, also after `node dist/main` and `node .`. */
function entryPoint(): string | undefined {
  try {
    const started = resolve(process.argv[1] ?? '');
    return createRequire(started).resolve(started);
  } catch {
    return undefined;
  }
}

/** `abstract` leaves no trace, so a class with listeners and no `@Component` counts only if no other extends it. */
function withoutBases(types: readonly Class[]): Class[] {
  const bases = new Set(types.flatMap((type) => lineage(type).slice(1)));
  return types.filter((type) => !bases.has(type) || componentAnnotation.own(type).length > 0);
}

export function componentsIn(module: Exports): Class[] {
  // A CommonJS module's exports are the properties of its default one.
  return withoutBases([...Object.values(module), ...Object.values(module.default ?? {})].filter(isComponent));
}

async function importModule(file: string): Promise<Exports> {
  try {
    return await import(pathToFileURL(file).href).catch((error: NodeJS.ErrnoException) => {
      // Jest refuses `import()` in CommonJS, and its own `require` compiles the file.
      if (String(error?.code).startsWith('ERR_VM_DYNAMIC_IMPORT')) return require(file);
      throw error;
    });
  } catch (cause) {
    throw new AmqpError('INVALID_COMPONENT', `The scan could not import ${file}: ${messageOf(cause)}`, { cause });
  }
}

function isComponent(value: unknown): value is Class {
  return (
    isClass(value) &&
    (componentAnnotation.own(value).length > 0 ||
      listeners.own(value).length > 0 ||
      scheduledMethods.own(value).length > 0)
  );
}
