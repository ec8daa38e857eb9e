import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import {
  Component,
  Database,
  type ListenerStage,
  RabbitAdmin,
  RabbitHandler,
  RabbitListener,
  RabbitTemplate,
  Saga,
  SagaInstance,
  Scheduled,
  Scheduler,
  StartsSaga,
} from 'springhare';
import { expect, onTestFinished, test } from 'vitest';
import { column, deploy, gate, lockWaits, query, range, recorder } from './support.js';

const ascending = (a: number, b: number) => a - b;

test('instances that start at once on an empty database all come up', async () => {
  const { start, startMany, complaints } = await deploy();
  const apps = await startMany(6);
  const { Recorder, payloads } = recorder('hello');
  await start([Recorder]);

  for (const [number, app] of apps.entries())
    await app.get(Database).transaction(() => app.get(RabbitTemplate).convertAndSend('', 'hello', { number }));

  await expect.poll(payloads).toEqual(range(6).map((number) => ({ number })));
  expect(complaints()).toEqual([]);
});

test('three relays lose nothing, and keep the order within a transaction and from one to the next', async () => {
  const { start, startMany, complaints } = await deploy();
  const { Recorder, messages, payloads } = recorder('numbers');
  await start([Recorder]);
  const apps = await startMany(3);
  const [writers, transactions, sends] = [6, 30, 3];

  await Promise.all(
    range(writers).map(async (writer) => {
      for (const turn of range(transactions)) {
        const app = apps[(writer + turn) % apps.length]!;
        await app.get(Database).transaction(async () => {
          for (const part of range(sends))
            await app.get(RabbitTemplate).convertAndSend('', 'numbers', { writer, number: turn * sends + part });
        });
      }
    }),
  );

  await expect.poll(() => messages.length, { timeout: 60_000 }).toBe(writers * transactions * sends);
  for (const writer of range(writers))
    expect(payloads().flatMap((it) => (it.writer === writer ? it.number : []))).toEqual(range(transactions * sends));
  expect(complaints()).toEqual([]);
});

test('a transaction that commits late is not passed over, and holds up no other', async () => {
  const { url, start } = await deploy();
  const { Recorder, payloads } = recorder('numbers');
  const app = await start([Recorder]);
  const [db, rabbit] = [app.get(Database), app.get(RabbitTemplate)];
  const client = new pg.Client(url);
  await client.connect();
  onTestFinished(() => client.end());

  await client.query('begin');
  await db.join(client, () => rabbit.convertAndSend('', 'numbers', { number: 1 }));
  await db.transaction(() => rabbit.convertAndSend('', 'numbers', { number: 2 }));
  await expect.poll(payloads).toEqual([{ number: 2 }]);
  await client.query('commit');

  await expect.poll(payloads).toEqual([{ number: 2 }, { number: 1 }]);
});

test.each([
  ['commits', 1],
  ['fails', 2],
])('two instances get one message at once, and the first %s', async (ending, expectedCalls) => {
  const { url, start } = await deploy();
  await query(url, 'create table payments (id text)');
  const held = gate();
  let [calls, acks] = [0, 0];
  const counting: ListenerStage = {
    async handle(_, next) {
      const outcome = await next();
      if (outcome.kind === 'ack') acks++;
      return outcome;
    },
  };
  @Component()
  class Payments {
    constructor(private readonly db: Database) {}

    @RabbitListener({
      queuesToDeclare: 'pay',
      inbox: true,
      prefetch: 1,
      stages: [counting],
      retry: { initialInterval: 1 },
    })
    async pay(): Promise<void> {
      await this.db.query(`insert into payments values ('p')`);
      if (++calls > 1) return;
      await held.opened;
      if (ending === 'fails') throw new Error('Declined');
    }
  }
  const [app] = await Promise.all([start([Payments]), start([Payments])]);

  for (const _ of range(2)) await app.get(RabbitTemplate).convertAndSend('', 'pay', {}, { messageId: 'p' });
  await expect.poll(async () => [calls, await lockWaits(url)]).toEqual([1, 1]);
  held.open();

  await expect.poll(() => acks).toBe(2);
  expect(calls).toBe(expectedCalls);
  expect(await column(url, 'select id from payments')).toEqual(['p']);
  expect(await app.get(RabbitAdmin).listParked('pay')).toEqual([]);
});

test('a message arrives if and only if its cancel, near the due time, said false', async () => {
  const { start, startMany } = await deploy();
  const { Recorder, payloads } = recorder('due');
  await start([Recorder]);
  const schedulers = (await startMany(3)).map((app) => app.get(Scheduler));
  const tooLate: number[] = [];

  // Each racer waits longer after a cancel that won, and less after one that lost, so it stays near the edge.
  await Promise.all(
    range(6).map(async (racer) => {
      let wait = 20;
      for (const turn of range(25)) {
        const number = racer * 100 + turn;
        await schedulers[racer % 3]!.schedule('', 'due', { number }, { id: `race-${number}`, delay: 20 });
        await sleep(wait);
        const cancelled = await schedulers[turn % 3]!.cancel(`race-${number}`);
        if (!cancelled) tooLate.push(number);
        wait = cancelled ? wait + 3 : Math.max(0, wait - 3);
      }
    }),
  );
  await schedulers[0]!.schedule('', 'due', { number: 1000 }, { id: 'last', delay: 1 });

  const arrived = () => payloads().map(({ number }) => number);
  await expect.poll(() => arrived().sort(ascending)).toEqual([...tooLate.sort(ascending), 1000]);
  expect(await schedulers[1]!.cancel('last')).toBe(false);
});

test.each([
  ['commit', ['later', 'last']],
  ['rollback', ['later', 'held', 'last']],
])('a message falls due while its cancel waits for a %s, and holds up no other', async (ending, expected) => {
  const { url, start } = await deploy();
  const { Recorder, payloads } = recorder('due');
  const app = await start([Recorder]);
  const [db, scheduler] = [app.get(Database), app.get(Scheduler)];
  const client = new pg.Client(url);
  await client.connect();
  onTestFinished(() => client.end());

  // On a slow machine the cancel may come too late. It then gets more time.
  let delay = 100;
  const schedule = (id: string, after = delay) => scheduler.schedule('', 'due', { id, delay }, { id, delay: after });
  const arrived = () => payloads().flatMap((it) => (it.delay === delay ? it.id : []));
  await client.query('begin');
  do {
    delay *= 2;
    await schedule('held');
  } while (!(await db.join(client, () => scheduler.cancel('held'))));
  await schedule('later');
  await expect.poll(arrived).toEqual(['later']);

  await client.query(ending);
  await expect.poll(arrived).toEqual(expected.slice(0, -1));
  await schedule('last', 1);
  await expect.poll(arrived).toEqual(expected);
});

test('three instances run each tick once between them, and go on when one leaves', async () => {
  const { url, start, startMany, complaints } = await deploy();
  await query(url, 'create table ticks (at timestamptz)');
  @Component()
  class Reports {
    constructor(private readonly db: Database) {}

    // An inbox would hide a tick that was sent twice.
    @Scheduled({ fixedRate: 50, inbox: false })
    async run(at: Date): Promise<void> {
      await this.db.query('insert into ticks values ($1)', [at]);
    }
  }
  const ticks = async () => (await column<Date>(url, 'select at from ticks order by at')).map(Number);
  const first = await start([Reports]);
  const others = await startMany(2, [Reports]);

  await expect.poll(async () => (await ticks()).length, { timeout: 60_000, interval: 100 }).toBeGreaterThan(20);
  await first.close();
  const before = (await ticks()).length;
  await expect
    .poll(async () => (await ticks()).length, { timeout: 60_000, interval: 100 })
    .toBeGreaterThan(before + 10);
  await Promise.all(others.map((app) => app.close()));

  const times = await ticks();
  expect(times).toEqual([...new Set(times)]);
  expect(times.filter((time) => (time - times[0]!) % 50 !== 0)).toEqual([]);
  expect(complaints()).toEqual([]);
});

test('the messages of one saga take turns across instances, the first ones too', async () => {
  const { start, startMany, complaints } = await deploy();
  const [keys, parts] = [['a', 'b', 'c'], 20];
  class Progress {
    parts: number[] = [];
  }
  @Saga({ queuesToDeclare: 'parts', key: ({ key }) => key, state: Progress, concurrency: 4, prefetch: 4 })
  class Assembly {
    constructor(private readonly rabbit: RabbitTemplate) {}

    @StartsSaga()
    @RabbitHandler()
    async add({ part }: { part: number }, saga: SagaInstance<Progress>): Promise<void> {
      const before = saga.state.parts;
      await nextTurn();
      saga.state.parts = [...before, part].sort(ascending);
      if (saga.state.parts.length < parts) return;
      await this.rabbit.convertAndSend('', 'assembled', { key: saga.key, parts: saga.state.parts });
      saga.complete();
    }
  }
  const { Recorder, payloads } = recorder('assembled');
  const rabbit = (await start([Recorder])).get(RabbitTemplate);
  await startMany(3, [Assembly]);

  await Promise.all(
    keys.flatMap((key) => range(parts).map((part) => rabbit.convertAndSend('', 'parts', { key, part }))),
  );

  const assembled = () => payloads().sort((a, b) => a.key.localeCompare(b.key));
  await expect.poll(assembled, { timeout: 60_000 }).toEqual(keys.map((key) => ({ key, parts: range(parts) })));
  expect(complaints()).toEqual([]);
});
