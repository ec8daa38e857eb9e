import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { freePort } from '../rabbitmq/launcher/ports.js';
import { Tethered } from '../rabbitmq/launcher/process.js';

export interface PostgresOptions {
  /** More settings for `postgresql.conf`. */
  config?: Record<string, string | number | boolean>;
}

/** A throw-away PostgreSQL on loopback. Its port and data stay the same across restarts. */
export interface Postgres {
  /** The superuser's URL, for the database `postgres`. */
  readonly url: string;
  /** Starts the server again on the same data. Resolves once it accepts connections. */
  start(): Promise<void>;
  /** Shuts the server down in good order, without waiting for its clients. */
  stop(): Promise<void>;
  /** `kill -9`. The next start recovers from the write-ahead log. */
  kill(): Promise<void>;
  /** Makes an empty database, and gives the superuser's URL for it. */
  createDatabase(): Promise<string>;
  /** Ends every process and deletes the data. */
  close(): Promise<void>;
}

export interface PgBouncer {
  /** The URL that was given, with the pooler's address. */
  readonly url: string;
  close(): Promise<void>;
}

// Neither program runs as root.
const nobody = 65534;
const isRoot = process.getuid?.() === 0;
const unprivileged = isRoot ? ['setpriv', `--reuid=${nobody}`, `--regid=${nobody}`, '--clear-groups'] : [];
const env = { PATH: process.env.PATH, LC_ALL: 'C' };

/** The path of one of PostgreSQL's programs, or of PgBouncer. Debian keeps the servers off the PATH. */
export function program(name: string): string {
  const debian = '/usr/lib/postgresql';
  const versions = existsSync(debian) ? readdirSync(debian).sort((a, b) => Number(b) - Number(a)) : [];
  const folders = [
    process.env.TEST_POSTGRES_BIN,
    ...versions.map((version) => join(debian, version, 'bin')),
    ...(process.env.PATH ?? '').split(delimiter),
    '/usr/sbin',
  ];
  const found = folders.find((folder) => folder && existsSync(join(folder, name)));
  if (found) return join(found, name);
  throw new Error(
    `\`${name}\` was not found. Run \`apt-get install postgresql pgbouncer\`, or set TEST_POSTGRES_BIN to its folder.`,
  );
}

function privateFolder(name: string): string {
  const folder = mkdtempSync(join(tmpdir(), `springhare-${name}-`));
  if (isRoot) chownSync(folder, nobody, nobody);
  return folder;
}

/** Starts a throw-away PostgreSQL on a free loopback port. */
export async function startPostgres({ config }: PostgresOptions = {}): Promise<Postgres> {
  const [initdb, postgres] = [program('initdb'), program('postgres')];
  const [port, password, folder] = [await freePort(), randomUUID(), privateFolder('postgres')];
  const [data, passwordFile] = [join(folder, 'data'), join(folder, 'password')];
  const url = `postgres://postgres:${password}@127.0.0.1:${port}/postgres`;
  const settings = Object.entries({
    listen_addresses: '127.0.0.1',
    port,
    unix_socket_directories: '',
    max_connections: 200,
    // Keeps shared memory in the data folder, where a server that is killed leaves nothing behind.
    dynamic_shared_memory_type: 'mmap',
    ...config,
  }).map(([key, value]) => `--${key}=${value}`);

  let server: Tethered | undefined;
  const start = async (): Promise<void> => {
    if (server?.running) return;
    server = new Tethered([...unprivileged, postgres, '-D', data, ...settings], env);
    await server.prints(/ready to accept connections/);
  };
  // SIGTERM alone would wait for the clients to leave. After a stronger signal, it changes nothing.
  const shutDown = async (signal: 'SIGINT' | 'SIGQUIT'): Promise<void> => {
    if (server?.running) process.kill(server.pid, signal);
    await server?.end('SIGTERM');
  };
  const close = async (): Promise<void> => {
    await shutDown('SIGQUIT');
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  };

  try {
    writeFileSync(passwordFile, password, { mode: 0o644 });
    const options = ['--username=postgres', '--auth=scram-sha-256', '--encoding=UTF8', '--no-locale', '--no-sync'];
    const [command, ...args] = [...unprivileged, initdb, '-D', data, `--pwfile=${passwordFile}`, ...options];
    await promisify(execFile)(command!, args, { env, cwd: folder });
    await start();
  } catch (error) {
    await close();
    throw error;
  }
  return {
    url,
    start,
    stop: () => shutDown('SIGINT'),
    kill: async () => server?.end('SIGKILL'),
    createDatabase: () => createDatabase(url),
    close,
  };
}

/** Makes an empty database on the server of a superuser's URL, and gives that URL for the new one. */
export async function createDatabase(serverUrl: string): Promise<string> {
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  const client = new pg.Client(serverUrl);
  await client.connect();
  try {
    await client.query(`create database ${name}`);
  } finally {
    await client.end();
  }
  return Object.assign(new URL(serverUrl), { pathname: name }).href;
}

/** Starts PgBouncer in transaction mode, in front of every database of a server, for the user in the URL. */
export async function startPgBouncer(serverUrl: string): Promise<PgBouncer> {
  const pgbouncer = program('pgbouncer');
  const { hostname, port: serverPort, username, password } = new URL(serverUrl);
  const [port, folder] = [await freePort(), privateFolder('pgbouncer')];
  const [users, ini] = [join(folder, 'users'), join(folder, 'pgbouncer.ini')];
  const lines = [
    '[databases]',
    `* = host=${hostname} port=${serverPort || 5432}`,
    '[pgbouncer]',
    'listen_addr = 127.0.0.1',
    `listen_port = ${port}`,
    'unix_socket_dir =',
    'pool_mode = transaction',
    // Moves a client from one server connection to the next, so that whatever relies on a session fails.
    'server_round_robin = 1',
    // Each test has a database of its own, and so a pool of its own, which would otherwise stay for ten minutes.
    'server_idle_timeout = 2',
    'server_login_retry = 1',
    'max_client_conn = 500',
    'auth_type = scram-sha-256',
    `auth_file = ${users}`,
  ];
  writeFileSync(users, `"${decodeURIComponent(username)}" "${decodeURIComponent(password)}"\n`, { mode: 0o644 });
  writeFileSync(ini, `${lines.join('\n')}\n`, { mode: 0o644 });
  const server = new Tethered([...unprivileged, pgbouncer, ini], env);
  const close = async (): Promise<void> => {
    await server.end('SIGKILL');
    rmSync(folder, { recursive: true, force: true });
  };
  await server.prints(/process up/).catch(async (error) => {
    await close();
    throw error;
  });
  return { url: Object.assign(new URL(serverUrl), { host: `127.0.0.1:${port}` }).href, close };
}
