import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Entry } from '../../src/model/entry.js';
import { Message } from '../../src/model/message.js';
import { unwrittenWeight } from '../../src/model/store.js';
import { append, declare, fileSize, open, recovered, scratchDirectory, synced } from './support.js';

const MB = 1024 * 1024;
const body = Buffer.alloc(1000, 'x');

test('reuses the space of consumed messages, even around the few that stay', async () => {
  const directory = scratchDirectory();
  const store = await open(directory);
  const log = declare(store, 'q');
  for (let round = 0; round < 300; round++) {
    const entries = Array.from({ length: 200 }, () => append(log, body));
    await synced(store);
    for (const [index, entry] of entries.entries()) if (index % 40 !== 0) log.remove(entry);
  }
  await store.close();
  // 60 MB went through, 1.5 MB stayed, and nearly every chunk kept one message.
  expect(fileSize(directory)).toBeLessThan(12 * MB);
  expect(recovered(declare(await open(directory), 'q'))).toHaveLength(1500);
});

test('never writes a message that is removed before its commit', async () => {
  const directory = scratchDirectory();
  const store = await open(directory);
  const log = declare(store, 'q');
  for (let count = 0; count < 5000; count++) log.remove(append(log, body));
  await synced(store);
  expect(fileSize(directory)).toBeLessThan(MB / 10);
});

test('stores a message once for all the queues that take it', async () => {
  const directory = scratchDirectory();
  const store = await open(directory);
  const message = Message.of('', '', {}, Buffer.alloc(MB));
  for (let queue = 0; queue < 50; queue++) {
    declare(store, `q${queue}`).append(new Entry(1, undefined, MB, 0, 0), message, true);
  }
  await synced(store);
  expect(fileSize(directory)).toBeLessThan(2 * MB);
});

test('raises an alarm while too much waits for the disk', async () => {
  const store = await open(scratchDirectory());
  const alarms: unknown[] = [];
  store.onAlarm((reason) => alarms.push(reason));
  const log = declare(store, 'q');
  const large = Buffer.alloc(16 * MB);
  for (let count = 0; count < 5; count++) log.remove(append(log, large));
  expect(alarms).toEqual(['waiting for the disk']);
  await synced(store);
  expect(alarms).toEqual(['waiting for the disk', undefined]);
});

test('counts as unwritten only what a commit has yet to write', async () => {
  const store = await open(scratchDirectory());
  const log = declare(store, 'q');
  const [first, second] = [append(log, body), append(log, body), append(log, body)];
  log.remove(first);
  expect(store.unwritten).toBe(2 * unwrittenWeight(body.length));
  const flushed = synced(store);
  await nextTurn();
  log.remove(second);
  expect(store.unwritten).toBe(2 * unwrittenWeight(body.length));
  await flushed;
  expect(store.unwritten).toBe(0);
});
