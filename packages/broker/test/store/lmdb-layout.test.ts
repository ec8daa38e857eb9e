import { readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { open } from 'lmdb';
import { expect, onTestFinished, test } from 'vitest';
import manifest from '../../../../package.json' with { type: 'json' };
import { inspectDataFile } from '../../src/store/data-file.js';
import { CHECKSUM_SIZE, keyOf, put } from '../../src/store/record.js';
import { scratchDirectory } from './support.js';

// data-file.ts reads LMDB's pages itself. These files come from the installed library, so a new layout fails here.

const SOUND = { damage: undefined, changed: false };
const BAD_RECORD = 'a record fails its checksum';
const range = (length) => Array.from({ length }, (_, index) => index);

function environment(options = {}) {
  const path = scratchDirectory();
  const lmdb = open({
    path,
    noSubdir: false,
    encoding: 'binary',
    keyEncoding: 'binary',
    overlappingSync: false,
    ...options,
  });
  onTestFinished(() => lmdb.close());
  const file = join(path, 'data.mdb');
  const commit = (ids, change) => lmdb.transactionSync(() => ids.map(change).length);
  return {
    lmdb,
    file,
    stats: () => lmdb.getStats() as any,
    inspect: () => inspectDataFile(file),
    /** Each value ends in `<ID>`, by which a test can find it in the file. */
    write: (ids, size) =>
      commit(ids, (id) => {
        const { key, value } = put('content', id, Buffer.from(`<${id}>`.padStart(CHECKSUM_SIZE + size)));
        lmdb.putSync(key, value);
      }),
    remove: (ids) => commit(ids, (id) => lmdb.removeSync(keyOf('content', id))),
  };
}

test('lmdb is pinned to the version that these tests run on', () => {
  const installed = JSON.parse(readFileSync('node_modules/lmdb/package.json', 'utf8'));
  expect(manifest.optionalDependencies.lmdb).toBe(installed.version);
});

test.each([4096, 16_384])('follows a file with pages of %i bytes as it grows and shrinks', (pageSize) => {
  const { write, remove, stats, inspect } = environment({ pageSize });
  expect(stats()).toMatchObject({ pageSize, treeDepth: 0 });
  expect(inspect()).toEqual(SOUND);

  const ids = range(pageSize / 2);
  write(ids, pageSize / 5);
  write([10_000, 10_001], 20 * pageSize);
  expect(stats().treeDepth).toBeGreaterThanOrEqual(3);
  expect(stats().overflowPages).toBeGreaterThan(40);
  expect(inspect()).toEqual(SOUND);

  remove([10_000, ...ids.filter((id) => id % 100 < 60)]);
  expect(stats().free.entryCount).toBeGreaterThan(0);
  expect(inspect()).toEqual(SOUND);

  remove([10_001, ...ids]);
  expect(stats().entryCount).toBe(0);
  expect(inspect()).toEqual(SOUND);
});

test.each([
  ['in leaves', 100],
  ['on pages of their own', 10_000],
])('reaches the last byte of records %s', (_, size) => {
  const { write, file } = environment();
  write(range(200), size);
  const copy = join(scratchDirectory(), 'data.mdb');
  for (const id of [0, 77, 199]) {
    const mark = `<${id}>`;
    // A page that was split may still hold a stale copy.
    writeFileSync(copy, readFileSync(file, 'latin1').replaceAll(mark, `<${id}!`), 'latin1');
    expect(inspectDataFile(copy).damage).toBe(BAD_RECORD);
  }
});

test('reads the latest commit, whichever meta page holds it', () => {
  const { lmdb, write, inspect } = environment();
  // Three commits a round, so that the meta pages change places.
  for (const round of range(2)) {
    lmdb.putSync(keyOf('content', 0), Buffer.from('no checksum'));
    expect(inspect().damage).toBe(BAD_RECORD);
    write([0], 10);
    expect(inspect()).toEqual(SOUND);
    write([round + 1], 10);
  }
});

test('notices that the last page in use is missing', () => {
  const { write, stats, file } = environment();
  write([0], 50_000);
  const { lastPageNumber, pageSize } = stats();
  const copy = join(scratchDirectory(), 'data.mdb');
  writeFileSync(copy, readFileSync(file));
  truncateSync(copy, (lastPageNumber + 1) * pageSize);
  expect(inspectDataFile(copy)).toEqual(SOUND);
  truncateSync(copy, lastPageNumber * pageSize);
  expect(inspectDataFile(copy).damage).toBe('it is cut short');
});

test('refuses an encrypted file by its header', () => {
  const { write, inspect } = environment({ encryptionKey: 'k'.repeat(32) });
  write([0], 10);
  expect(inspect().damage).toBe('its header is unreadable');
});

test('the table of readers has a line for each, which starts with its process id', () => {
  const { lmdb } = environment();
  lmdb.doesExist(keyOf('run', 0));
  expect(
    lmdb
      .readerList()
      .match(/^\s*\d+ /gm)
      ?.map(Number),
  ).toEqual([process.pid]);
});
