import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Database } from '../../src/store/database.js';
import { KEY_KINDS, type Write } from '../../src/store/record.js';
import { append, crashCopy, declare, open, recovered, scratchDirectory, synced } from './support.js';

/** Fails exactly the commits that add messages, which a real disk cannot be made to do. */
function refuseMessages() {
  const addsMessages = (writes: readonly Write[]) =>
    writes.some(({ key, value }) => value && key[0] === KEY_KINDS.content);
  const { commitNow } = Database.prototype;
  const refusals = { count: 0 };
  function refusing(this: Database, writes: readonly Write[]) {
    if (!addsMessages(writes)) return commitNow.call(this, writes);
    refusals.count++;
    return new Error('No space left on device');
  }
  vi.spyOn(Database.prototype, 'commitNow').mockImplementation(refusing);
  vi.spyOn(Database.prototype, 'commit').mockImplementation(async function (this: Database, writes) {
    return refusing.call(this, writes);
  });
  onTestFinished(() => void vi.restoreAllMocks());
  return refusals;
}

test('a full disk erases what was consumed, but not the source of a move that it cannot finish', async () => {
  const directory = scratchDirectory();
  const store = await open(directory);
  const [from, to] = [declare(store, 'from'), declare(store, 'to')];
  const [moved, consumed] = ['m', 'c'].map((fill) => append(from, Buffer.alloc(40_000, fill)));
  await synced(store);

  const refusals = refuseMessages();
  const arrived = append(to, from.read(moved!).body);
  await Promise.resolve();
  from.remove(moved!);
  await nextTurn();
  from.remove(consumed!);
  const flushed = vi.fn();
  store.sync(flushed);
  await expect.poll(() => refusals.count).toBeGreaterThan(1);
  expect(flushed).not.toHaveBeenCalled();
  expect(to.read(arrived).body.toString('utf8', 0, 1)).toBe('m');
  const afterCrash = crashCopy(directory);

  vi.restoreAllMocks();
  await expect.poll(() => flushed).toHaveBeenCalledWith();
  const log = declare(await open(afterCrash), 'from');
  expect(recovered(log).map((entry) => log.read(entry).body.toString('utf8', 0, 1))).toEqual(['m']);
});
