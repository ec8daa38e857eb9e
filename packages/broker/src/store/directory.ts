import {
  closeSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join, resolve } from 'node:path';
import manifest from '#manifest' with { type: 'json' };
import { BrokerStartError } from '../bind-port.js';
import { inspectDataFile } from './data-file.js';
import { Database } from './database.js';

export const FORMAT_VERSION = 1;

const FORMAT_FILE = 'format.json';
/** Holds the format file's place until the database exists, so that a start cut short is not taken for damage. */
const NEW_FORMAT_FILE = 'format.json.new';
const DATA_FILE = 'data.mdb';
/** The machines whose layout of the data file is known to `inspectDataFile`. */
const INSPECTABLE = ['x64', 'arm64', 'riscv64', 'loong64'];

/**
 * The directories in use in this process, by any copy of this module. They must be turned down before LMDB sees them:
 * closing a second handle on its lock file would release the lock of the first.
 */
const shared = globalThis as Record<symbol, Set<string> | undefined>;
const OPEN_DIRECTORIES = Symbol.for('springhare.openDataDirectories');

/** A data directory that this broker alone uses. */
export class DataDirectory {
  readonly path: string;
  private readonly open: Set<string>;
  private claimed: string | undefined;

  constructor(path: string) {
    this.path = resolve(path);
    shared[OPEN_DIRECTORIES] ??= new Set();
    this.open = shared[OPEN_DIRECTORIES];
  }

  /** Changes nothing in a directory that it refuses as newer or damaged. Call `release` whether it succeeds or not. */
  async openDatabase(): Promise<Database> {
    const { open } = await import('lmdb').catch((cause: unknown) => this.lacksLmdb(cause));
    mkdirSync(this.path, { recursive: true });
    const real = realpathSync(this.path);
    if (this.open.has(real)) throw this.inUse();
    this.open.add(real);
    this.claimed = real;
    const isNew = !this.has(FORMAT_FILE) && (this.has(NEW_FORMAT_FILE) || !this.has(DATA_FILE));
    if (isNew) this.prepare();
    else this.check();
    const database = new Database(this.path, open);
    try {
      if (!database.claim()) throw this.inUse();
      if (isNew) this.complete();
      return database;
    } catch (error) {
      await database.close();
      throw error;
    }
  }

  release(): void {
    if (this.claimed !== undefined) this.open.delete(this.claimed);
  }

  private has(file: string): boolean {
    return existsSync(join(this.path, file));
  }

  private prepare(): void {
    // A first start that ran out of disk may have left half of LMDB's header. An empty file may be another broker's.
    const dataFile = join(this.path, DATA_FILE);
    if (statSync(dataFile, { throwIfNoEntry: false })?.size && this.damage() !== undefined) rmSync(dataFile);
    writeFileSync(join(this.path, NEW_FORMAT_FILE), `${JSON.stringify({ format: FORMAT_VERSION })}\n`, { flush: true });
  }

  private complete(): void {
    renameSync(join(this.path, NEW_FORMAT_FILE), join(this.path, FORMAT_FILE));
    if (process.platform === 'win32') return;
    const fd = openSync(this.path, 'r');
    fsyncSync(fd);
    closeSync(fd);
  }

  private check(): void {
    const format = this.format();
    if (format > FORMAT_VERSION) {
      throw new BrokerStartError(
        `The data directory ${this.path} has format ${format}, from a newer Springhare; this one reads format ` +
          `${FORMAT_VERSION}. Upgrade Springhare, or choose another directory. Nothing in it was changed.`,
      );
    }
    if (!this.has(DATA_FILE)) throw this.damaged(`${DATA_FILE} is missing`);
    const damage = this.damage();
    if (damage !== undefined) throw this.damaged(`${DATA_FILE}: ${damage}`);
  }

  private format(): number {
    if (!this.has(FORMAT_FILE)) throw this.damaged(`${FORMAT_FILE} is missing`);
    const text = readFileSync(join(this.path, FORMAT_FILE), 'utf8');
    const format = /"format"\s*:\s*([1-9]\d*)\s*[,}]/.exec(text)?.[1];
    if (format === undefined) throw this.damaged(`${FORMAT_FILE} names no format`);
    return Number(format);
  }

  private damage(): string | undefined {
    if (!INSPECTABLE.includes(process.arch)) return undefined;
    const { damage, changed } = inspectDataFile(join(this.path, DATA_FILE));
    if (changed) throw this.inUse();
    return damage;
  }

  private damaged(problem: string): BrokerStartError {
    return new BrokerStartError(
      `The data directory ${this.path} is damaged (${problem}). Restore it from a backup, or choose another ` +
        'directory. Nothing in it was changed.',
    );
  }

  private lacksLmdb(cause: unknown): never {
    throw new BrokerStartError(
      `The data directory ${this.path} needs the package lmdb, which could not be loaded. Install without ` +
        `--omit=optional, or run beside your bundle: npm install lmdb@${manifest.optionalDependencies.lmdb}`,
      { cause },
    );
  }

  private inUse(): BrokerStartError {
    return new BrokerStartError(
      `The data directory ${this.path} is in use by another broker: stop that one, or choose another directory ` +
        'with --data-dir, or the dataDir option.',
    );
  }
}
