// usage: npx tsx test/postgres/formats/write-dump.ts > test/postgres/fixtures/format-N.sql
// Run it once for each new format, after a build. The dump of an older format must never be written again.
import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { Database, Message, Queue, RabbitAdmin, RabbitApplication, RabbitTemplate, Scheduler } from 'springhare';
import { Broker } from 'springhare/broker';
import { program, startPostgres } from '../launcher.js';
import { BYTES, clockFrom, HEADERS, MINUTE, Noted, Paid, Placed, shop, WRITTEN_AT } from './shop.js';

const postgres = await startPostgres();
const broker = await Broker.start({ port: 0, logger: { info() {}, warn() {}, error: console.error } });
const calls: unknown[][] = [];
const app = await RabbitApplication.run({
  components: shop(calls),
  settings: false,
  rabbitmq: { url: broker.url, clock: clockFrom(WRITTEN_AT), logLevel: 'error' },
  database: { url: postgres.url },
});
const [db, rabbit, scheduler] = [app.get(Database), app.get(RabbitTemplate), app.get(Scheduler)];
const untilRows = async (count: number, from: string) => {
  while ((await db.query(`select from springhare.${from}`)).rowCount !== count) await sleep(10);
};

await rabbit.convertAndSend('', 'charges', { id: 'known' }, { messageId: 'charge-1' });
for (const id of ['open', 'slow', 'done']) await rabbit.publish(Placed, { id });
await rabbit.publish(Paid, { id: 'done' });
await untilRows(5, 'inbox');

await scheduler.schedule('', 'later', { id: 'reminder' }, { id: 'reminder', at: WRITTEN_AT + 60 * MINUTE });
await scheduler.schedule(Noted, { id: 'scheduled' }, { id: 'note', at: WRITTEN_AT + 61 * MINUTE });
await scheduler.schedule('', 'later', { id: 'unwanted' }, { id: 'unwanted', at: WRITTEN_AT + 62 * MINUTE });

await app
  .get(RabbitAdmin)
  .declare(new Queue('full', { maxLength: 0, overflow: 'reject-publish' }), new Queue('source'));
await rabbit.convertAndSend('', 'source', { id: 'forwarded' }, { headers: { small: { '!': 'int8', value: 7 } } });
const received = (await rabbit.receive('source'))!;
await db.transaction(async () => {
  await rabbit.convertAndSend('', 'absent', { id: 'parked' });
  await rabbit.convertAndSend('', 'full', { id: 'refused' });
});
await untilRows(2, 'outbox where refusals > 0');

// What is committed from here on stays in the outbox.
await broker.close();
while (app.health().ready) await sleep(10);
await db.transaction(async () => {
  const properties = { messageId: 'binary', headers: HEADERS, priority: 3, timestamp: new Date(WRITTEN_AT) };
  await rabbit.send('', 'waiting', new Message(BYTES, properties));
  await rabbit.convertAndSend('', 'waiting', { id: 'compressed' }, { compression: 'gzip' });
  await rabbit.send('', 'waiting', received);
  await rabbit.convertAndSend('', 'waiting', { id: 'delayed' }, { delay: MINUTE });
  await rabbit.publish(Noted, { id: 'waiting' });
});
await app.close();

const flags = ['--schema=springhare', '--inserts', '--no-owner', '--no-privileges'];
const dump = execFileSync(program('pg_dump'), [...flags, postgres.url], { encoding: 'utf8' });
await postgres.close();
// Comments, and commands that only psql knows.
console.log(
  dump
    .replace(/^(--|\\).*\n/gm, '')
    .replace(/\n{3,}/g, '\n\n')
    .trim(),
);
