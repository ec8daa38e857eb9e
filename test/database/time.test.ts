import {
  Component,
  contract,
  Database,
  EvenIfCompleted,
  RabbitHandler,
  RabbitListener,
  Saga,
  SagaInstance,
  SagaTimeout,
  Scheduled,
  Scheduler,
  StartsSaga,
  Transactional,
} from 'springhare';
import { RabbitTest } from 'springhare/testing';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { codeOf, DAY, HOUR, MINUTE, range, SECOND, start } from './setup.js';

describe('the scheduler', () => {
  test('sends each message at its time, in order, years ahead too', async () => {
    const { kit, scheduler, advance, arrived } = await start();
    await scheduler.schedule('', 'out', 9, { at: new Date(kit.clock.now() + 20 * 365 * DAY) });
    for (const n of range(3)) await scheduler.schedule('', 'out', n, { delay: HOUR });
    await scheduler.schedule('', 'out', -1, { at: 0 });
    await advance(HOUR - 1);
    expect(await arrived()).toEqual([-1]);
    expect((await kit.expectSent({ routingKey: 'out', times: 5 })).state).toBe('routed');
    await advance(1);
    expect(await arrived()).toEqual([0, 1, 2]);
    await advance(20 * 365 * DAY);
    expect(await arrived()).toEqual([9]);
  });

  test('replaces, lists and cancels by id', async () => {
    const { kit, scheduler, advance, arrived } = await start();
    for (const [id, n] of [
      ['a-1', 1],
      ['b-1', 2],
      ['a-1', 3],
      ['a-2', 4],
    ] as const)
      await scheduler.schedule('', 'out', n, { id, delay: n * MINUTE, headers: { n } });
    expect(await scheduler.list({ prefix: 'a-' })).toMatchObject([
      { id: 'a-1', at: new Date(kit.clock.now() + 3 * MINUTE), message: { properties: { headers: { n: 3 } } } },
      { id: 'a-2', routingKey: 'out' },
    ]);
    expect(await scheduler.list({ limit: 1 })).toMatchObject([{ id: 'b-1' }]);
    expect([await scheduler.cancel('a-2'), await scheduler.cancel('a-2')]).toEqual([true, false]);
    await advance(HOUR);
    expect([await arrived(), await scheduler.cancel('b-1'), await scheduler.list()]).toEqual([[2, 3], false, []]);
  });

  test('takes part in a transaction', async () => {
    const { db, scheduler, advance, arrived } = await start();
    await scheduler.schedule('', 'out', 1, { id: 'kept', delay: SECOND });
    const undone = async () => {
      await scheduler.cancel('kept');
      await scheduler.schedule('', 'out', 2, { delay: SECOND });
      throw new Error('undo');
    };
    await expect(db.transaction(undone)).rejects.toThrow('undo');
    await advance(SECOND);
    expect(await arrived()).toEqual([1]);
  });

  test('takes a contract, and validates it at once', async () => {
    const { scheduler, advance, arrived } = await start();
    const Count = contract({ name: 'Count', exchange: '', routingKey: 'out', payload: z.number().positive() });
    expect(await codeOf(scheduler.schedule(Count, -1, { delay: 1 }))).toBe('VALIDATION_FAILED');
    await scheduler.schedule(Count, 1, { delay: 1 });
    await advance(1);
    expect(await arrived()).toEqual([1]);
  });

  test('refuses options that it cannot follow', async () => {
    const { scheduler } = await start();
    const mistakes = [
      {},
      { delay: 1, at: 1 },
      { delay: '1' },
      { at: new Date('') },
      { delay: 1, id: '' },
      { delay: 1, ID: 1 },
    ];
    for (const options of mistakes)
      expect(await codeOf(scheduler.schedule('', 'out', 1, options as any))).toBe('INVALID_OPTION');
    expect(await scheduler.list()).toEqual([]);
  });
});

describe('@Scheduled', () => {
  async function scheduled(options, act: any = () => {}) {
    const ticks: Date[] = [];
    class Jobs {
      @Scheduled(options) run(tick: Date) {
        ticks.push(tick);
        return act();
      }
    }
    return { ...(await start([Jobs])), ticks };
  }

  test('runs at a fixed rate, and is told each tick', async () => {
    const { kit, ticks, advance } = await scheduled({ fixedRate: '10m' });
    const startedAt = kit.clock.now();
    await advance(35 * MINUTE);
    expect(ticks).toEqual([1, 2, 3].map((n) => new Date(startedAt + n * 10 * MINUTE)));
  });

  test('runs by a cron in its zone', async () => {
    const { ticks, advance } = await scheduled({ cron: '0 30 9 * * *', zone: 'Asia/Kolkata' });
    await advance(3 * DAY);
    expect(ticks.map((tick) => tick.toISOString().slice(11))).toEqual(Array(3).fill('04:00:00.000Z'));
  });

  test('is turned off by a dash', async () => {
    const { ticks, advance } = await scheduled({ cron: '-' });
    await advance(400 * DAY);
    expect(ticks).toEqual([]);
  });

  test('retries and parks as a listener does, and goes on with the next tick', async () => {
    const { kit, ticks, advance } = await scheduled({ fixedRate: HOUR }, () => {
      if (ticks.length <= 3) throw new Error('boom');
    });
    await advance(2 * HOUR);
    await kit.expectParked({ queue: 'scheduled.Jobs.run' });
    expect(ticks.map((tick) => +tick - +ticks[0])).toEqual([0, 0, 0, HOUR]);
  });

  test.for([
    {},
    { cron: '* * *' },
    { cron: '0 0 31 2 *' },
    { cron: '0 0 * * *', zone: 'Mars/Base' },
    { fixedRate: 0 },
    { rate: 1 },
  ])('refuses %o at the start, and names the method', (options) =>
    expect(scheduled(options)).rejects.toThrow(/Jobs\.run/),
  );
});

describe('a saga', () => {
  const payload = z.object({ id: z.number().optional(), act: z.string().optional() });
  const [Open, Step, Late] = ['Open', 'Step', 'Late'].map((name) =>
    contract({ name, exchange: 'flow', routingKey: name, payload }),
  );

  async function flow() {
    const seen: string[] = [];
    class State {
      steps = 0n;
      at = new Map([['made', new Date(5)]]);
    }
    const step = ({ act }, saga: SagaInstance<State>) => {
      seen.push(`${saga.key}:${++saga.state.steps}`);
      expect([saga.state instanceof State, saga.state.at.get('made')]).toEqual([true, new Date(5)]);
      if (act === 'wait') saga.startTimeout('expired', HOUR);
      if (act === 'cancel') saga.cancelTimeout('expired');
      if (act === 'end') saga.complete();
      if (act === 'fail') throw new Error('boom');
    };
    @Saga({ queuesToDeclare: 'flow', key: ({ id }) => id, state: State, concurrency: 5, retry: { maxAttempts: 4 } })
    class Flow {
      @StartsSaga() @RabbitHandler(Open) open(event, saga) {
        step(event, saga);
      }
      @RabbitHandler(Step) step(event, saga) {
        step(event, saga);
      }
      @EvenIfCompleted() @RabbitHandler(Late) late(_, saga) {
        seen.push(`late:${saga.isCompleted}`);
      }
      @SagaTimeout() expired(saga) {
        seen.push(`${saga.key}:expired`);
      }
    }
    const tools = await start([Flow]);
    const give = (kind, id, act?) => tools.rabbit.publish(kind, { id, act }).then(() => tools.kit.idle());
    return { ...tools, seen, give };
  }

  test('keeps a state for each key, changed by one message at a time', async () => {
    const { kit, rabbit, seen } = await flow();
    await Promise.all(range(20).map((n) => rabbit.publish(Open, { id: n % 2 })));
    await kit.idle();
    expect(seen.sort()).toEqual(
      range(20)
        .map((n) => `${n % 2}:${1 + (n >> 1)}`)
        .sort(),
    );
  });

  test("undoes a failed handler's changes", async () => {
    const { kit, give, seen, advance } = await flow();
    await give(Open, 1);
    await give(Step, 1, 'fail');
    await advance(MINUTE);
    await kit.expectParked();
    await give(Step, 1);
    expect(seen).toEqual(['1:1', ...Array(5).fill('1:2')]);
  });

  test('has a message wait for the first, and parks it if that does not come', async () => {
    const { kit, give, seen, advance } = await flow();
    for (const [kind, id] of [
      [Step, 1],
      [Step, 2],
      [Open, 1],
    ])
      await give(kind, id);
    await advance(MINUTE);
    expect((await kit.expectParked({ error: /has not started/ })).payload).toEqual({ id: 2 });
    expect(seen).toEqual(['1:1', '1:2']);
  });

  test('parks a message after the last unless its handler asks for it, and forgets the saga in the end', async () => {
    const { kit, give, seen, advance } = await flow();
    await give(Open, 1, 'end');
    for (const kind of [Step, Open, Late]) await give(kind, 1);
    await kit.expectParked({ error: /is completed/, times: 2 });
    await advance(8 * DAY);
    await give(Open, 1);
    expect(seen).toEqual(['1:1', 'late:true', '1:1']);
  });

  test('times out, unless the timeout was cancelled, replaced or ended', async () => {
    const { give, seen, advance, scheduler } = await flow();
    for (const id of range(4)) await give(Open, id, 'wait');
    await advance(HOUR / 2);
    for (const [id, act] of ['cancel', 'wait', 'end'].entries()) await give(Step, id, act);
    const expired = () => seen.filter((each) => each.endsWith('expired'));
    await advance(HOUR / 2);
    expect([expired(), (await scheduler.list()).length]).toEqual([['3:expired'], 1]);
    await advance(DAY);
    expect(expired()).toEqual(['3:expired', '1:expired']);
  });

  test('ignores a timeout that was on its way when it was cancelled', async () => {
    const { kit, give, seen, advance } = await flow();
    await give(Open, 1, 'wait');
    const listener = kit.app.listeners.get('Flow');
    await listener.stop();
    await give(Step, 1, 'cancel');
    await advance(HOUR);
    await listener.start();
    await kit.idle();
    expect(seen.filter((each) => each !== '1:expired' || seen.indexOf(each) > seen.indexOf('1:2'))).toEqual([
      '1:1',
      '1:2',
    ]);
  });

  test("takes plain messages beside its timeouts, keeps those from the user's keys, and remembers a cleared field", async () => {
    const seen: unknown[] = [];
    class State {
      cleared?: string = 'first';
      deleted?: string = 'first';
    }
    const key = ({ order }) => order.id;
    @Saga({ queuesToDeclare: 'plain', key, state: State, orderBy: key, inbox: { key } })
    class Plain {
      @StartsSaga() @RabbitHandler(Object) open(_, saga) {
        saga.state.cleared = undefined;
        delete saga.state.deleted;
        saga.startTimeout('expired', HOUR);
      }
      @SagaTimeout() expired({ key, state }) {
        seen.push([key, state.cleared, state.deleted]);
      }
    }
    const { rabbit, advance } = await start([Plain]);
    for (const id of [1, 2]) await rabbit.convertAndSend('plain', { order: { id } });
    await advance(HOUR);
    expect(seen.sort()).toEqual(['1', '2'].map((id) => [id, undefined, undefined]));
  });

  test('parks a message that has no key', async () => {
    const { kit, give, seen } = await flow();
    await give(Open, undefined);
    await kit.expectParked({ error: /key of the saga Flow/ });
    expect(seen).toEqual([]);
  });
});

describe('without a database', () => {
  @Component()
  class Injects {
    constructor(readonly scheduler: Scheduler) {}
  }
  @Component()
  class Queries {
    constructor(readonly db: Database) {}
  }
  class Ticks {
    @Scheduled({ fixedRate: 1 }) run() {}
  }
  class Commits {
    @Transactional() async run() {}
  }
  class Records {
    @RabbitListener({ queuesToDeclare: 'in', inbox: true }) run() {}
  }
  @Saga({ queuesToDeclare: 'in', key: () => 1 })
  class Remembers {
    @StartsSaga() @RabbitHandler(Object) run() {}
  }

  test.for([Injects, Queries, Ticks, Commits, Records, Remembers])(
    '$name fails at the start, and says what to add',
    (type) => expect(RabbitTest.start({ components: [type] })).rejects.toThrow(/Add database: \{ url \}/),
  );
});
