import { Readable } from 'node:stream';
import { inspect } from 'node:util';
import {
  BatchingRabbitTemplate,
  Binding,
  Component,
  contract,
  Database,
  DirectExchange,
  FanoutExchange,
  Message,
  Payload,
  PostConstruct,
  Queue,
  RabbitApplication,
  RabbitListener,
  RabbitTemplate,
  RawMessage,
  SendTo,
  Transactional,
} from 'springhare';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { codeOf, DAY, HOUR, MINUTE, range, SECOND, start } from './setup.js';

const fail = (): never => {
  throw Object.assign(new Error('boom'), { code: 'BOOM' });
};

describe('the outbox', () => {
  test('sends what a transaction sent if it commits, and nothing if it does not', async () => {
    const { kit, db, send, note, notes, arrived } = await start();
    const work = (n) => Promise.all([note(n), send(n), kit.get(BatchingRabbitTemplate).convertAndSend('out', -n)]);
    expect(await codeOf(db.transaction(() => work(1).then(fail)))).toBe('BOOM');
    await db.transaction(() => work(2));
    expect([await arrived(), await notes()]).toEqual([[2, -2], ['2']]);
    expect(kit.sent().map(({ state }) => state)).toEqual(['rolled-back', 'rolled-back', 'routed', 'routed']);
  });

  test('keeps the order of sends and of transactions, awaited or not, also behind a slow validation', async () => {
    const { db, rabbit, send, arrived } = await start();
    const payload = z.number().refine((n) => new Promise((resolve) => setTimeout(resolve, n % 7, true)));
    const Slow = contract({ name: 'Slow', exchange: '', routingKey: 'out', payload });
    for (const first of [0, 400, 800]) {
      await db.transaction(() => {
        for (const n of range(400))
          void (n % 50 === 3 ? rabbit.publish(Slow, first + n) : send(first + n, n % 9 ? {} : { delay: 0 }));
      });
    }
    expect(await arrived()).toEqual(range(1200));
  });

  test('delivers a message as a direct send would', async () => {
    const { db, rabbit, messages } = await start();
    const headers = {
      long: 2n ** 62n + 1n,
      at: new Date(5000),
      bytes: Buffer.of(0, 255),
      $bigint: { list: [1.5, "\0'\\"] },
    };
    const properties = {
      headers,
      priority: 3,
      messageId: 'id',
      timestamp: new Date(7000),
      type: 't',
      expiration: 9000,
    };
    const message = new Message(Buffer.from(range(256)), { ...properties, persistent: false, userId: 'guest' });
    await rabbit.send('', 'out', message);
    await db.transaction(() => rabbit.send('', 'out', message));
    const [direct, stored] = await messages();
    expect({ ...stored.properties, deliveryTag: 0 }).toEqual({ ...direct.properties, deliveryTag: 0 });
    expect([stored.body, stored.properties.headers]).toEqual([message.body, headers]);
  });

  test('compresses, and delays', async () => {
    const { kit, db, send, messages, advance } = await start();
    await db.transaction(() => send('later', { delay: HOUR, compression: 'gzip' }));
    await advance(HOUR - 1);
    expect([await messages(), kit.sent()[0].state]).toEqual([[], 'delayed']);
    await advance(1);
    expect(await messages()).toMatchObject([
      { properties: { receivedDelay: HOUR, contentEncoding: expect.stringMatching(/^gzip/) } },
    ]);
  });

  test('commits while the broker takes nothing, and shows the age', async () => {
    const { kit, db, send, arrived, advance } = await start();
    await send(0);
    kit.faults.blockPublishers();
    await db.transaction(() => send(1));
    await advance(MINUTE);
    await db.transaction(() => send(2));
    await expect.poll(() => kit.app.health().database).toEqual({ state: 'up', oldestUnsentAge: MINUTE, parked: 0 });
    kit.faults.unblockPublishers();
    expect(await arrived()).toEqual([0, 1, 2]);
    await expect.poll(() => kit.app.health().database?.oldestUnsentAge).toBe(0);
  });

  test('parks what cannot be routed, lets the rest pass, and replays it', async () => {
    const { kit, db, rabbit, send, arrived, outbox, admin } = await start();
    await db.transaction(() =>
      Promise.all([rabbit.convertAndSend('nowhere', 1), send(2), rabbit.convertAndSend('gone', 'key', 3), send(4)]),
    );
    await db.transaction(() => rabbit.convertAndSend('', 'nowhere', 5, { mandatory: false }));
    expect(await arrived()).toEqual([2, 4]);
    await kit.expectParked({ times: 2 });
    const parked = await outbox.listParked();
    expect(parked).toMatchObject([
      { routingKey: 'nowhere', error: expect.stringContaining('unroutable'), message: { body: Buffer.from('1') } },
      { exchange: 'gone', error: expect.stringContaining('gone') },
    ]);
    await admin.declare(new Queue('nowhere'));
    expect(await db.transaction(() => outbox.replayParked([parked[0].id]))).toBe(1);
    expect(await arrived('nowhere')).toEqual([1]);
    expect([await outbox.discardParked([parked[1].id]), await outbox.listParked()]).toEqual([1, []]);
  });

  test('counts the time in the outbox toward a delay', async () => {
    const { kit, db, rabbit, arrived, advance, outbox, admin } = await start();
    await db.transaction(() => rabbit.convertAndSend('', 'later', 1, { delay: HOUR }));
    await kit.expectParked();
    await advance(HOUR - MINUTE);
    await admin.declare(new Queue('later'));
    await outbox.replayParked();
    await advance(MINUTE - 1);
    expect(await arrived('later')).toEqual([]);
    await advance(1);
    expect(await arrived('later')).toEqual([1]);
  });

  test('has what a full queue refuses wait for room, in order, and holds up no other', async () => {
    const full = new Queue('full', { maxLength: 2, overflow: 'reject-publish' });
    const { db, rabbit, send, arrived, advance, outbox } = await start([full]);
    await db.transaction(() => Promise.all([...range(6).map((n) => rabbit.convertAndSend('full', n)), send(9)]));
    expect(await arrived()).toEqual([9]);
    const taken = [];
    for (const _ of range(3)) {
      taken.push(...(await arrived('full')));
      await advance(MINUTE);
    }
    expect([taken, await outbox.listParked()]).toEqual([range(6), []]);
  });

  test("declares a contract's exchange when it relays", async () => {
    const { kit, db, rabbit, admin } = await start();
    const Event = contract({
      name: 'Event',
      exchange: new FanoutExchange('events'),
      routingKey: '',
      payload: z.number(),
    });
    await db.transaction(() => rabbit.publish(Event, 1, { mandatory: false }));
    await kit.idle();
    await admin.declare(new Binding({ exchange: 'events', destination: 'out' }));
    expect(await codeOf(admin.declare(new DirectExchange('events')))).toBe('PRECONDITION_FAILED');
  });

  test('refuses a send or a query that outlives its transaction, unless it is outside', async () => {
    const { db, send, note, arrived } = await start();
    const soon = (work) => codeOf(new Promise((resolve) => setTimeout(resolve, 1)).then(() => ended).then(work));
    const late: Promise<unknown>[] = [];
    const ended = db.transaction(() => {
      late.push(
        soon(() => send(1)),
        soon(() => note(1)),
        db.outside(() => soon(() => send(2))),
      );
      late.push(soon(() => db.transaction(() => send(3))));
    });
    await ended;
    expect(await Promise.all(late)).toEqual(['TRANSACTION_ENDED', 'TRANSACTION_ENDED', 'resolved', 'resolved']);
    expect((await arrived()).sort()).toEqual([2, 3]);
  });

  test('does not pass off a failure that was caught as a commit', async () => {
    const { db, rabbit, send, note, notes, arrived } = await start();
    const swallow = (work) =>
      codeOf(db.transaction(() => Promise.all([note(1), send(1)]).then(() => work().catch(() => {}))));
    expect(await swallow(() => note(1))).toBe('ROLLED_BACK');
    expect(await swallow(() => db.transaction(fail))).toBe('ROLLED_BACK');
    expect(await swallow(() => rabbit.transaction(fail))).toBe('ROLLED_BACK');
    expect(await codeOf(db.transaction(() => db.query('ROLLBACK;').then(() => send(1))))).toBe('INVALID_OPTION');
    expect([await arrived(), await notes()]).toEqual([[], []]);
  });

  test('commits the whole of work that was not awaited', async () => {
    const { db, send, note, notes, arrived } = await start();
    const slowly = () => new Promise((resolve) => setTimeout(resolve, 20));
    await db.transaction(() => void note(1).then(() => send(1)));
    await db.transaction(
      () =>
        void db.transaction(() =>
          note(2)
            .then(slowly)
            .then(() => send(2)),
        ),
    );
    expect([await arrived(), await notes()]).toEqual([
      [1, 2],
      ['1', '2'],
    ]);
  });

  test('commits the whole of work that was not awaited, and that starts with sends', async () => {
    const { db, send, note, notes, arrived } = await start();
    const sendAll = async () => {
      await send(0);
      for await (const n of Readable.from(range(20).slice(1))) await send(n);
      await note('last');
    };
    await db.transaction(async () => {
      await note('first');
      void sendAll();
    });
    expect([await arrived(), await notes()]).toEqual([range(20), ['first', 'last']]);
  });

  test('gives a transaction its isolation, or fails', async () => {
    const { db, note } = await start();
    const level = async () => (await db.query('show transaction_isolation')).rows[0].transaction_isolation;
    const strict = () => db.transaction(level, { isolation: 'serializable' });
    expect([await strict(), await db.transaction(strict)]).toEqual(['serializable', 'serializable']);
    await expect(db.transaction(() => note(1).then(strict))).rejects.toThrow('cannot join one that is read committed');
  });

  test('follows savepoints', async () => {
    const { db, send, arrived } = await start();
    await db.transaction(async () => {
      await db.query('savepoint first');
      await send(1);
      await db.query('rollback to first');
      await send(2);
    });
    expect(await arrived()).toEqual([2]);
  });

  test('is rolled back by a statement whose values the library refuses, unless a savepoint is returned to', async () => {
    const { db, send, arrived } = await start();
    const refused = () => db.query('select $1::json', [{ amount: 1n, toJSON: fail }]).catch(() => 'refused');
    expect(await codeOf(db.transaction(() => send(1).then(refused)))).toBe('ROLLED_BACK');
    await db.transaction(async () => {
      await db.query('savepoint first');
      expect(await refused()).toBe('refused');
      await db.query('rollback to first');
      await send(2);
    });
    expect(await arrived()).toEqual([2]);
  });

  test('keeps sends that are not awaited on their side of a savepoint that its client sets', async () => {
    const { db, send, arrived } = await start();
    await db.transaction(async () => {
      const client = await db.client<any>();
      const first = send(1);
      await client.query('savepoint first');
      const undone = [send(2), send(3), send(4)];
      await Promise.all([first, ...undone, client.query('rollback to first'), send(5)]);
    });
    expect(await arrived()).toEqual([1, 5]);
  });

  test('waits for the statements of its client, also through a wrapper, and is rolled back by one that is refused', async () => {
    const { db, send, arrived } = await start();
    await db.transaction(async () => {
      const client = await db.client<any>();
      const { query } = client;
      client.query = (...args) => query.apply(client, args);
      void client.query('select pg_sleep(0.02)').then(() => send(1));
    });
    const refusing = async () => {
      await send(2);
      await codeOf((await db.client<any>()).query('select $1::json', [{ toJSON: fail }]));
    };
    expect(await codeOf(db.transaction(refusing))).toBe('ROLLED_BACK');
    expect(await arrived()).toEqual([1]);
  });

  test('refuses a savepoint that would pass a send, and a client that is kept past the commit', async () => {
    const { kit, db, arrived } = await start();
    const postProcessor = (message) => db.query('select 1').then(() => message);
    const client = await db.transaction(async () => {
      const client = await db.client<any>();
      const sent = kit.get(RabbitTemplate).convertAndSend('', 'out', 1, { postProcessor });
      const attempts = [db.query('savepoint first'), (async () => client.query({ text: 'savepoint first' }))()];
      expect(await Promise.all(attempts.map(codeOf))).toEqual(['INVALID_OPTION', 'INVALID_OPTION']);
      await sent;
      await db.query('savepoint first');
      return client;
    });
    expect([await arrived(), await codeOf(client.query('select 1'))]).toEqual([[1], 'TRANSACTION_ENDED']);
  });

  test('writes the values that a query had when it was asked for', async () => {
    const { db } = await start();
    const values = [0];
    const ask = (n) => db.query('select $1::int as n', values.fill(n));
    const results = await db.transaction(() => Promise.all([1, 2].map(ask)));
    expect(results.map(({ rows }) => rows[0].n)).toEqual([1, 2]);
  });

  test('keeps a send from before a savepoint, and refuses one while the transaction is aborted', async () => {
    const { db, send, arrived } = await start();
    await db.transaction(async () => {
      await send(1);
      await db.query('savepoint first');
      await send(2);
      expect(await Promise.all([db.query('select 1 / 0'), send(3)].map(codeOf))).toEqual(['22012', '25P02']);
      await db.query('rollback to first');
      await send(4);
    });
    expect(await arrived()).toEqual([1, 4]);
  });

  test('follows savepoints that are set on its client', async () => {
    const { db, send, arrived } = await start();
    await db.transaction(async () => {
      await send(1);
      const client = await db.client<any>();
      await client.query('savepoint first');
      await send(2);
      await client.query('rollback to first');
      await send(3);
    });
    expect(await arrived()).toEqual([1, 3]);
  });

  test('commits nothing if a send cannot be written', async () => {
    const { db, rabbit, note, notes, send, arrived } = await start();
    const { rows } = await db.query("select schemaname from pg_tables where tablename = 'outbox'");
    await db.query(`alter table ${rows[0].schemaname}.outbox add check (routing_key <> 'bad')`);
    const work = () => note(1).then(() => rabbit.convertAndSend('bad', 1));
    expect(await codeOf(db.transaction(work))).toBe('23514');
    expect(await codeOf(db.transaction(() => work().then(() => codeOf(note(2)))))).toBe('ROLLED_BACK');
    await db.transaction(() => send(2));
    expect([await arrived(), await notes()]).toEqual([[2], []]);
  });

  // PGlite has neither of these.
  const settings = process.env.TEST_POSTGRES_URL
    ? ['standard_conforming_strings = off', "client_encoding = 'SJIS'"]
    : [];

  test.for(['standard_conforming_strings = on', ...settings])('stores any text as it is, with %s', async (setting) => {
    const texts = ["it's", '\\', "\\'); select 1; --", '$1 $$ "', 'é表\\🐇\n', '~'];
    const { db, rabbit, messages } = await start(texts.map((text) => new Queue(text.trim())));
    await db.transaction(async () => {
      await db.query(`set local ${setting}`);
      for (const text of texts) await rabbit.convertAndSend('', text.trim(), text, { headers: { text } });
    });
    for (const text of texts)
      expect(await messages(text.trim())).toMatchObject([{ properties: { headers: { text } } }]);
  });

  test.for([
    [{ delay: 'soon' }, 'INVALID_DELAY'],
    [{ priority: 999 }, 'INVALID_MESSAGE'],
    [{ headers: { bad: Symbol() } }, 'INVALID_MESSAGE'],
    [{ correlationId: 'x'.repeat(256) }, 'INVALID_MESSAGE'],
  ])('refuses %o at the send', async ([options, code]) => {
    const { db, send } = await start();
    expect(await codeOf(db.transaction(() => send(1, options)))).toBe(code);
  });

  test('refuses at the send just those headers that a direct send refuses', async () => {
    const { db, rabbit, messages, outbox } = await start();
    const typed = (type, value) => ({ '!': type, value });
    const types =
      'byte int8 unsignedbyte uint8 short int16 unsignedshort uint16 int int32 unsignedint uint32 long int64';
    const everyKind = {
      plain: [1, 2 ** 40, 0.5, 7n, true, null, 'é', Buffer.of(1), new Date(0), { inner: [{}], none: undefined }],
      typed: `${types} timestamp float double float64 number boolean`.split(' ').map((type) => typed(type, 1)),
      others: [typed('decimal', { places: 1, digits: -1 }), typed('table', { a: 1 }), typed('string', 'a')],
    };
    const message = (headers) => new Message(Buffer.of(), { headers });
    const direct = (headers) => codeOf(rabbit.send('', 'out', message(headers)));
    const stored = (headers) => codeOf(db.transaction(() => rabbit.send('', 'out', message(headers))));
    const filled = (size) => ({ ...everyKind, filler: 'x'.repeat(size) });
    let most = 0;
    for (let step = 2 ** 16; step >= 1; step /= 2) if ((await direct(filled(most + step))) === 'resolved') most += step;
    expect(await stored(filled(most))).toBe('resolved');

    const bad = [
      typed('byte', 300),
      typed('long', 0.5),
      typed('decimal', {}),
      typed('money', 1),
      { ['n'.repeat(256)]: 1 },
    ];
    for (const headers of [filled(most + 1), ...bad.map((value) => ({ value }))])
      expect([await direct(headers), await stored(headers)]).toEqual(['INVALID_MESSAGE', 'INVALID_MESSAGE']);
    await messages();
    expect(await outbox.listParked()).toEqual([]);
  });

  test('takes the sends of every connection', async () => {
    const { kit, db, send, arrived } = await start([], { rabbitmq: {}, connections: { other: {} } });
    const { template, admin } = kit.app.connection('other');
    await admin.declare(new Queue('there'));
    const both = (n) => Promise.all([send(n), template.convertAndSend('there', n)]);
    await codeOf(db.transaction(() => both(1).then(fail)));
    await db.transaction(() => both(2));
    expect([await arrived(), await template.receiveAndConvert('there')]).toEqual([[2], 2]);
  });

  test('@Transactional works in a start hook and in a method, and hides the database from a log', async () => {
    @Component()
    class Service {
      constructor(
        readonly db: Database,
        readonly rabbit: RabbitTemplate,
      ) {}
      @PostConstruct() @Transactional() async greet() {
        await this.rabbit.convertAndSend('out', 1);
      }
      @Transactional() async regret() {
        await this.rabbit.convertAndSend('out', 2).then(fail);
      }
    }
    const { kit, arrived } = await start([Service]);
    expect([await codeOf(kit.get(Service).regret()), await arrived()]).toEqual(['BOOM', [1]]);
    expect(inspect(kit.get(Database), { depth: 9 })).not.toContain('driver');
  });

  test('goes on after a script that fails within its own transaction, and after a wrong number of values', async () => {
    const { db, note, notes } = await start();
    expect(await codeOf(db.query("begin; insert into notes (note) values ('1'); select 1 / 0; commit"))).toBe('22012');
    expect(await codeOf(db.query('select $1::int, $2::int', [1]))).toBe('08P01');
    await note(2);
    expect(await notes()).toEqual(['2']);
  });

  test('gives values as pg does', async () => {
    const { db } = await start();
    const { rows } = await db.query("select 1::bigint as big, '\\x01'::bytea as bytes, date '2027-01-02' as day");
    expect(rows).toEqual([{ big: '1', bytes: Buffer.of(1), day: new Date(2027, 0, 2) }]);

    vi.stubEnv('TZ', 'Asia/Kathmandu');
    onTestFinished(() => void vi.unstubAllEnvs());
    const [at, day] = [new Date('2027-01-01T02:00:00.123Z'), new Date(2027, 0, 1)];
    const echoed = await db.query('select $1::timestamp as at, $2::timestamptz as zoned, $3::date as day', [
      at,
      at,
      day,
    ]);
    expect(echoed.rows).toEqual([{ at, zoned: at, day }]);
  });
});

describe('the inbox', () => {
  /** `act` runs after the handler has written a note and sent a message. */
  async function listening(options = {}, act: any = () => {}, kitOptions = {}) {
    const calls: unknown[] = [];
    class Listener {
      @RabbitListener({ queuesToDeclare: 'in', inbox: true, ...options })
      @SendTo('out')
      async handle(@Payload(Object) payload: any) {
        calls.push(payload);
        for (const each of [payload].flat()) await tools.note(`${each}.${calls.length}`);
        await tools.send({ sent: payload });
        return act(payload, calls.length);
      }
    }
    const tools = await start([Listener], kitOptions);
    const give = (n, messageId = String(n)) => tools.rabbit.convertAndSend('', 'in', n, { messageId });
    return { ...tools, calls, give };
  }

  test('handles an id once, with its sends and its reply', async () => {
    const { give, calls, arrived, notes } = await listening({ concurrency: 4 }, (n) => ({ reply: n }));
    await Promise.all([give(1), give(1), give(1)]);
    expect([await arrived(), calls, await notes()]).toEqual([[{ sent: 1 }, { reply: 1 }], [1], ['1.1']]);
  });

  test('undoes a failed attempt, and takes the message again after a replay', async () => {
    const { kit, give, advance, arrived, notes, admin } = await listening({}, (_, call) => void (call <= 3 && fail()));
    await give(1);
    await advance(MINUTE);
    await kit.expectParked();
    expect([await arrived(), await notes()]).toEqual([[], []]);
    await admin.replayParked('in');
    expect([await arrived(), await notes()]).toEqual([[{ sent: 1 }], ['1.4']]);
  });

  test('undoes a call that has timed out, and refuses what it does later', async () => {
    let wake!: () => void;
    const late: unknown[] = [];
    const hangOnce = async (_, call) => {
      if (call > 1) return;
      await new Promise<void>((resolve) => {
        wake = resolve;
      });
      late.push(await codeOf(note('late')), await codeOf(send('late')));
    };
    const { kit, give, advance, arrived, note, notes, send } = await listening({ timeout: SECOND }, hangOnce);
    kit.allowFailures();
    await give(1);
    await expect.poll(() => wake).toBeDefined();
    await advance(MINUTE);
    wake();
    await expect.poll(() => late).toEqual(['HANDLER_TIMEOUT', 'HANDLER_TIMEOUT']);
    expect([await arrived(), await notes()]).toEqual([[{ sent: 1 }], ['1.2']]);
  });

  test('forgets an id after the retention', async () => {
    const { give, calls, advance } = await listening({}, undefined, { database: { retention: '2d' } });
    for (const wait of [2 * DAY - 1, 2 * MINUTE, 0]) await give(1).then(() => advance(wait));
    expect(calls).toEqual([1, 1]);
  });

  test('leaves duplicates out of a batch', async () => {
    const { give, calls, advance } = await listening({ batch: { size: 3 } });
    for (const n of [1, 2, 1, 2, 3, 1]) await give(n);
    await advance(SECOND);
    expect(calls.flat()).toEqual([1, 2, 3]);
  });

  test.for([
    [
      'an interceptor calls the handler again',
      {},
      { interceptors: [{ aroundHandle: (_, next) => next().catch(next) }] },
      ['1.2'],
    ],
    ['an error handler forgives it', { errorHandler: { handleError() {} } }, {}, []],
  ] as const)('keeps its record after a failure where %s', async ([, options, rabbitmq, expected]) => {
    const { kit, give, notes } = await listening(options, (_, call) => void (call === 1 && fail()), { rabbitmq });
    kit.allowFailures();
    for (const _ of range(2)) await give(1).then(() => kit.idle());
    expect(await notes()).toEqual(expected);
  });

  test('spends no attempt on a conflict', async () => {
    const conflict = (_, call) =>
      call < 3 ? db.query("do $$ begin raise 'lost' using errcode = '40001'; end $$") : undefined;
    const { kit, db, give, notes } = await listening({ retry: { maxAttempts: 1 } }, conflict);
    kit.allowFailures('lost');
    await give(1);
    await kit.idle();
    expect([await notes(), kit.parked()]).toEqual([['1.3'], []]);
  });

  test('takes an isolation', async () => {
    const level = () => db.transaction(() => ({ isStrict: true }), { isolation: 'serializable' });
    const { db, give, arrived } = await listening({ inbox: { isolation: 'serializable' } }, level);
    await give(1);
    expect(await arrived()).toEqual([{ sent: 1 }, { isStrict: true }]);
  });

  test('takes a key of your own', async () => {
    const { kit, give, calls } = await listening({ inbox: { key: (n) => (n < 100 ? n % 10 : undefined) } });
    for (const n of [1, 11, 2, 100]) await give(n);
    await kit.expectParked({ error: /inbox.key gives must be/ });
    expect(calls).toEqual([1, 2]);
  });

  test('parks a message without an id, and says what to do', async () => {
    const { kit, calls } = await listening();
    const { connect } = await import('amqplib');
    const foreign = await connect(kit.url);
    const channel = await foreign.createConfirmChannel();
    channel.sendToQueue('in', Buffer.from('1'));
    await channel.waitForConfirms();
    await foreign.close();
    await kit.expectParked({ error: /inbox: \{ key/ });
    expect(calls).toEqual([]);
  });

  test('keeps records for each queue', async () => {
    const calls: unknown[] = [];
    class Both {
      @RabbitListener({ queuesToDeclare: ['a', 'b'], inbox: true })
      handle(@RawMessage() { properties }: Message) {
        calls.push(properties.consumerQueue);
      }
    }
    const { kit, rabbit } = await start([Both]);
    for (const queue of 'abab') await rabbit.convertAndSend('', queue, 1, { messageId: 'same' });
    await kit.idle();
    expect(calls.sort()).toEqual(['a', 'b']);
  });

  test('is refused with manual acks', async () => {
    await expect(listening({ ackMode: 'manual' })).rejects.toThrow(/ackMode: 'auto'/);
  });
});

describe('the address', () => {
  const run = (database, env = {}, properties = {}) =>
    RabbitApplication.run({
      ...{ database, properties, settings: { env }, shutdownHooks: false },
      rabbitmq: { embedded: { dataDir: undefined }, logLevel: 'silent', startupTimeout: 1 },
    });

  test.for([
    [true, {}, /has no address/],
    [{ url: 'mysql://me:secret@host/db' }, {}, /database.url must be an address like postgres/],
    [{ embedded: true }, { DATABASE_URL: 'postgres://me:se/cret@host/db' }, /DATABASE_URL must be an address/],
    [true, { SPRINGHARE_DATABASE_SHEMA: 'shop' }, /SHEMA is not a setting/],
    [{ retention: 7 }, {}, /retention must be a second or more/],
    [{ embeded: true }, {}, /closest is embedded/],
    [{ embedded: true, schema: 'a"b' }, {}, /schema must be/],
  ])('refuses %o with %o', async ([database, env, message]) => {
    const error = await run(database, env).catch((thrown) => thrown);
    expect(error.message).toMatch(message);
    expect(inspect(error)).not.toContain('cret');
  });
});
