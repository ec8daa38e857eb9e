import { inspect } from 'node:util';
import pg from 'pg';
import {
  type ApplicationOptions,
  type Logger,
  type Message,
  RabbitApplication,
  RabbitListener,
  RawMessage,
} from 'springhare';
import { Broker } from 'springhare/broker';
import { onTestFinished } from 'vitest';
import { createDatabase } from './launcher.js';

export const range = (length: number) => Array.from({ length }, (_, index) => index);

/** A superuser's URL for an empty database on the server that the files share. It may lead through PgBouncer. */
async function emptyDatabase(): Promise<string> {
  const url = process.env.TEST_POSTGRES_URL;
  if (!url) throw new Error('These tests need a server. Run them with `npm run test:postgres`.');
  const made = await createDatabase(url);
  onTestFinished(async () => void (await query(url, `drop database ${new URL(made).pathname.slice(1)} with (force)`)));
  return made;
}

/** Runs SQL on a connection of its own, which sees only what is committed. */
export async function query<Row = any>(url: string, sql: string, values?: unknown[]): Promise<Row[]> {
  const client = new pg.Client(url).on('error', () => {});
  await client.connect();
  try {
    return (await client.query(sql, values)).rows;
  } finally {
    await client.end();
  }
}

/** The first column of each row. */
export async function column<T = any>(url: string, sql: string, values?: unknown[]): Promise<T[]> {
  return (await query(url, sql, values)).map((row) => Object.values(row)[0] as T);
}

/** How many connections to this database wait for a lock. */
export async function lockWaits(url: string): Promise<number> {
  const sql = `select pid from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`;
  return (await query(url, sql)).length;
}

/** A promise that the test resolves. */
export function gate() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

/** A component that keeps what arrives on a queue. A relay that stalls or loses its lease may repeat a message and its id. */
export function recorder(queue: string) {
  const ids = new Set<string | undefined>();
  const messages: Message[] = [];
  class Recorder {
    @RabbitListener({ id: queue, queuesToDeclare: queue })
    record(@RawMessage() message: Message): void {
      if (!ids.has(message.properties.messageId)) messages.push(message);
      ids.add(message.properties.messageId);
    }
  }
  return { Recorder, messages, payloads: (): any[] => messages.map(({ body }) => JSON.parse(body.toString())) };
}

/** One test's broker and database, and the instances of an application that share them. */
export async function deploy(databaseUrl?: string) {
  const url = databaseUrl ?? (await emptyDatabase());
  const broker = await Broker.start({ port: 0, logger: { info() {}, warn() {}, error: console.error } });
  const started: RabbitApplication[] = [];
  onTestFinished(async () => {
    await Promise.all(started.map((app) => app.close()));
    await broker.close();
  });

  const log: { level: string; text: string }[] = [];
  const write = (level: string) => (fields: object, message: string) =>
    void log.push({ level, text: `${message} ${inspect(fields, { depth: 10, showHidden: true })}` });
  const logger: Logger = { debug: write('debug'), info: write('info'), warn: write('warn'), error: write('error') };

  async function start(components: object[] = [], options: ApplicationOptions = {}): Promise<RabbitApplication> {
    const app = await RabbitApplication.run({
      components,
      settings: false,
      shutdownHooks: false,
      database: { url },
      ...options,
      rabbitmq: { url: broker.url, logger, shutdownTimeout: 5000, ...options.rabbitmq },
    });
    started.push(app);
    return app;
  }

  return {
    url,
    broker,
    log,
    start,
    startMany: (count: number, components?: object[]) => Promise.all(range(count).map(() => start(components))),
    complaints: () => log.filter(({ level }) => level === 'warn' || level === 'error').map(({ text }) => text),
  };
}
