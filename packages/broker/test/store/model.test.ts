import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Entry } from '../../src/model/entry.js';
import { Message } from '../../src/model/message.js';
import type { MessageLog } from '../../src/model/store.js';
import { type DiskStore, openStore } from '../../src/store/index.js';
import { crashCopy, declare, queueRecord, recovered, scratchDirectory, silent, synced } from './support.js';

const NAMES = ['a', 'b', 'c'];
const queue = fc.constantFrom(...NAMES);

const step = fc.oneof(
  {
    weight: 6,
    arbitrary: fc.record({
      do: fc.constant('publish'),
      queues: fc.uniqueArray(queue, { minLength: 1 }),
      count: fc.constantFrom(1, 2, 30, 300),
      size: fc.constantFrom(0, 10, 700, 40_000),
      durable: fc.constantFrom(true, true, false),
    }),
  },
  {
    weight: 6,
    arbitrary: fc.record({
      do: fc.constantFrom('remove', 'remove', 'deliver'),
      queue,
      spareEvery: fc.constantFrom(2, 7, 100, 10_000),
      offset: fc.nat(3),
    }),
  },
  { weight: 1, arbitrary: fc.record({ do: fc.constant('delete'), queue }) },
  { weight: 8, arbitrary: fc.record({ do: fc.constantFrom('sync', 'begin commit', 'age', 'restart', 'crash') }) },
);

type Step = typeof step extends fc.Arbitrary<infer Value> ? Value : never;

interface Expected {
  entry: Entry;
  number: number;
  body: Buffer;
  durable: boolean;
  returnsAfterRestart: number;
  crashed: boolean;
}

/** Plays each step on the store and on plain arrays. */
class Game {
  private store!: DiskStore;
  private readonly logs = new Map<string, MessageLog>();
  private readonly queues = new Map<string, Expected[]>(NAMES.map((name) => [name, []]));
  private published = 0;

  constructor(private directory: string) {}

  async open(crashed = false) {
    this.store = await openStore(this.directory, silent);
    for (const name of NAMES) {
      const log = declare(this.store, name);
      const entries = recovered(log);
      const expected = this.queues.get(name)!.filter(({ durable }) => durable);
      if (crashed) for (const item of expected) item.crashed = true;
      expect(
        entries
          .map((entry) => [entry.deadline, entry.priority, entry.bodySize, entry.returns, entry.crashed])
          .join(';'),
      ).toBe(
        expected
          .map((item) => [
            item.number + 0.5,
            item.number % 256,
            item.body.length,
            item.returnsAfterRestart,
            item.crashed,
          ])
          .join(';'),
      );
      this.logs.set(name, log);
      this.queues.set(
        name,
        expected.map((item, index) => ({ ...item, entry: entries[index]! })),
      );
    }
  }

  close() {
    return this.store.close();
  }

  async play(step: Step) {
    if (step.do === 'publish') this.publish(step);
    else if ('spareEvery' in step) this.settle(step);
    else if (step.do === 'delete') this.recreate(step.queue);
    else if (step.do === 'sync') await synced(this.store);
    else if (step.do === 'age') for (let commits = 0; commits < 18; commits++) await synced(this.store);
    else if (step.do === 'restart') await this.close().then(() => this.open());
    else if (step.do === 'crash') await this.crash();
    else {
      this.store.sync(() => {});
      await nextTurn();
    }
    expect(this.misread()).toEqual([]);
  }

  private misread() {
    const wrong: number[] = [];
    for (const [name, log] of this.logs) {
      for (const { entry, number, body } of this.queues.get(name)!) {
        const message = log.read(entry);
        if (message.routingKey !== `key${number}` || !message.body.equals(body)) wrong.push(number);
      }
    }
    return wrong;
  }

  private publish({ queues, count, size, durable }: Extract<Step, { do: 'publish' }>) {
    for (let left = size > 1000 ? Math.min(count, 3) : count; left > 0; left--) {
      const number = ++this.published;
      const body = Buffer.alloc(size, `${number},`);
      const message = Message.of('x', `key${number}`, {}, body);
      for (const name of queues) {
        const entry = new Entry(number, undefined, size, number % 256, number + 0.5);
        this.logs.get(name)!.append(entry, message, durable);
        this.queues.get(name)!.push({ entry, number, body, durable, returnsAfterRestart: 0, crashed: false });
      }
    }
  }

  private settle(step: Extract<Step, { spareEvery: number }>) {
    const log = this.logs.get(step.queue)!;
    const items = this.queues.get(step.queue)!;
    const spared = (_: Expected, index: number) => (index + step.offset) % step.spareEvery === 0;
    for (const item of items.filter((item, index) => !spared(item, index))) {
      if (step.do === 'remove') log.remove(item.entry);
      else {
        log.delivered(item.entry);
        item.returnsAfterRestart = ++item.entry.returns;
      }
    }
    if (step.do === 'remove') this.queues.set(step.queue, items.filter(spared));
  }

  private recreate(name: string) {
    this.store.forget(queueRecord(name));
    // Consumers keep what they hold of a deleted queue.
    for (const { entry } of this.queues.get(name)!) if (entry.returns === 0) this.logs.get(name)!.remove(entry);
    this.logs.set(name, declare(this.store, name));
    this.queues.set(name, []);
  }

  /** Goes on with a copy of the directory as it was when the store reported it flushed. */
  private async crash() {
    await synced(this.store);
    const copy = `${this.directory}+`;
    mkdirSync(copy);
    crashCopy(this.directory, copy);
    await this.close();
    rmSync(this.directory, { recursive: true });
    this.directory = copy;
    await this.open(true);
  }
}

test('holds what plain arrays hold, through commits, compaction, restarts and crashes', async () => {
  const root = scratchDirectory();
  let games = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 10, maxLength: 40, size: 'max' }), async (steps) => {
      const game = new Game(join(root, String(games++)));
      try {
        await game.open();
        for (const step of [...steps, { do: 'restart' } as const]) await game.play(step);
      } finally {
        await game.close();
      }
    }),
    { seed: 1, numRuns: Number(process.env.TEST_STORE_GAMES ?? 25) },
  );
}, 600_000);
