import pg from 'pg';
import { Database, Outbox, Queue, Scheduler } from 'springhare';
import { RabbitTest } from 'springhare/testing';
import { onTestFinished } from 'vitest';
import { createDatabase } from '../postgres/launcher.js';

export const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
export const range = (length: number) => Array.from({ length }, (_, index) => index);
export const codeOf = (work: Promise<unknown>) =>
  work.then(
    () => 'resolved',
    (error) => error.code,
  );

const server = process.env.TEST_POSTGRES_URL;

async function dropDatabase(url: string) {
  const client = new pg.Client(server);
  await client.connect();
  await client.query(`drop database ${new URL(url).pathname.slice(1)} with (force)`).finally(() => client.end());
}

/** An application on the test clock, with the queue `out` and the table `notes`. It runs on PGlite, or on the server given. */
export async function start(components: object[] = [], options = {}) {
  const databaseUrl = server ? await createDatabase(server) : undefined;
  // Hooks run in reverse, so this comes after the kit's close.
  if (databaseUrl) onTestFinished(() => dropDatabase(databaseUrl));
  const kit = await RabbitTest.start({
    components: [new Queue('out'), ...components],
    database: true,
    databaseUrl,
    timeout: 20_000,
    ...options,
  });
  onTestFinished(() => kit.close());
  const db = kit.get(Database);
  await db.query('create table notes (place serial, note text unique)');
  const { template: rabbit } = kit;

  async function messages(queue = 'out') {
    await kit.idle();
    const taken = [];
    for (let message = await rabbit.receive(queue); message; message = await rabbit.receive(queue)) taken.push(message);
    return taken;
  }

  return {
    ...{ kit, db, rabbit, messages },
    scheduler: kit.get(Scheduler),
    outbox: kit.get(Outbox),
    admin: kit.app.connection().admin,
    advance: (time) => kit.clock.advance(time),
    send: (payload, sendOptions = {}) => rabbit.convertAndSend('', 'out', payload, sendOptions),
    /** Takes what is on a queue, as JSON. */
    arrived: async (queue?: string) => (await messages(queue)).map(({ body }) => JSON.parse(String(body))),
    note: (text) => db.query('insert into notes (note) values ($1)', [String(text)]),
    notes: async () => (await db.query('select note from notes order by place')).rows.map(({ note }) => note),
  };
}
