import { readFileSync, rmSync, statSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openStore } from '../../src/store/index.js';
import { append, declare, fingerprint, open, recovered, scratchDirectory, silent, synced } from './support.js';

const bodies = Array.from({ length: 120 }, (_, index) => Buffer.alloc(index * 20, index));

async function usedDirectory() {
  const directory = scratchDirectory();
  const store = await open(directory);
  const log = declare(store, 'q');
  for (const [index, body] of bodies.entries()) {
    append(log, body);
    if (index % 30 === 0) await synced(store);
  }
  await store.close();
  return directory;
}

async function expectRefusedUntouched(directory: string, message: RegExp) {
  const before = fingerprint(directory);
  await expect(open(directory)).rejects.toThrow(message);
  expect(fingerprint(directory)).toEqual(before);
}

test('refuses a newer format, untouched', async () => {
  const directory = await usedDirectory();
  writeFileSync(join(directory, 'format.json'), '{"format": 2, "more": true}');
  await expectRefusedUntouched(directory, /has format 2, from a newer Springhare/);
});

test.each<[string, string, (path: string) => void, RegExp]>([
  ['data.mdb', 'cut in half', (path) => truncateSync(path, statSync(path).size / 2), /damaged.*cut short/],
  ['data.mdb', 'cut inside its header', (path) => truncateSync(path, 100), /damaged.*header/],
  ['data.mdb', 'empty', (path) => truncateSync(path, 0), /damaged.*header/],
  ['data.mdb', 'another kind of file', (path) => writeFileSync(path, 'text'.repeat(9000)), /damaged.*header/],
  ['data.mdb', 'missing', (path) => rmSync(path), /damaged.*data.mdb is missing/],
  ['format.json', 'missing', (path) => rmSync(path), /damaged.*format.json is missing/],
  ['format.json', 'garbled', (path) => writeFileSync(path, '\0\0'), /damaged.*names no format/],
])('refuses a directory whose %s is %s, untouched', async (file, _, damage, message) => {
  const directory = await usedDirectory();
  damage(join(directory, file));
  await expectRefusedUntouched(directory, message);
});

test('bytes overwritten anywhere are either refused or harmless', async () => {
  const directory = await usedDirectory();
  const path = join(directory, 'data.mdb');
  const original = readFileSync(path);
  const allBodies = Buffer.concat(bodies);
  const pages = original.length / 4096;
  const outcomes = new Set<string>();
  const damage = fc.record({
    page: fc.nat(pages - 1),
    // The structure of a page is at its two ends.
    at: fc.oneof(fc.nat(170), fc.integer({ min: 3800, max: 4095 }), fc.nat(4095)),
    bytes: fc.uint8Array({ minLength: 1, maxLength: 12 }),
  });
  await fc.assert(
    fc.asyncProperty(damage, async ({ page, at, bytes }) => {
      const data = Buffer.from(original);
      Buffer.from(bytes).copy(data, page * 4096 + at);
      writeFileSync(path, data);
      const store = await openStore(directory, silent).catch((error: Error) => error);
      outcomes.add(store instanceof Error ? 'refused' : 'harmless');
      if (store instanceof Error) {
        expect(store.message).toMatch(/is damaged/);
        return;
      }
      const log = declare(store, 'q');
      const found = Buffer.concat(recovered(log).map((entry) => log.read(entry).body));
      append(log, Buffer.alloc(50_000));
      await synced(store);
      await store.close();
      expect(found.equals(allBodies)).toBe(true);
      await (await openStore(directory, silent)).close();
    }),
    { seed: 1, numRuns: Number(process.env.TEST_STORE_DAMAGES ?? 150), endOnFailure: true },
  );
  expect(outcomes).toEqual(new Set(['refused', 'harmless']));
}, 600_000);

test('finishes a directory whose first start was cut short', async () => {
  const directory = scratchDirectory();
  writeFileSync(join(directory, 'format.json.new'), '');
  writeFileSync(join(directory, 'data.mdb'), Buffer.alloc(4096));
  await (await open(directory)).close();
  expect(JSON.parse(readFileSync(join(directory, 'format.json'), 'utf8'))).toEqual({ format: 1 });
});

test('refuses a second store in the same process, by any path, until the first is closed', async () => {
  const directory = scratchDirectory();
  const link = join(scratchDirectory(), 'link');
  symlinkSync(directory, link);
  const first = await open(directory);
  await expect(open(link)).rejects.toThrow(/in use by another broker/);
  await expect(open(directory)).rejects.toThrow(/in use by another broker/);
  await first.close();
  await open(link);
});

test('names a path that cannot be a directory', async () => {
  const file = join(scratchDirectory(), 'file');
  writeFileSync(file, '');
  await expect(open(file)).rejects.toThrow(`Cannot open the data directory ${file}: `);
});

test('keeps the data file from other users', async () => {
  expect(statSync(join(await usedDirectory(), 'data.mdb')).mode & 0o077).toBe(0);
});
