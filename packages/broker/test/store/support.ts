import { createHash } from 'node:crypto';
import { copyFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { Entry } from '../../src/model/entry.js';
import { Message } from '../../src/model/message.js';
import type { MessageLog, Store } from '../../src/model/store.js';
import { openStore } from '../../src/store/index.js';

export const silent = { info() {}, warn() {}, error() {} };

export function scratchDirectory() {
  const directory = mkdtempSync(join(tmpdir(), 'springhare-store-'));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

/** A copy of a directory whose store is open and has flushed everything. */
export function crashCopy(directory: string, copy = scratchDirectory()) {
  for (const file of ['format.json', 'data.mdb']) copyFileSync(join(directory, file), join(copy, file));
  return copy;
}

export async function open(directory: string) {
  const store = await openStore(directory, silent);
  onTestFinished(() => store.close());
  return store;
}

export function synced(store: Store) {
  return new Promise<void>((resolve, reject) => store.sync((error) => (error ? reject(error) : resolve())));
}

export function queueRecord(name: string) {
  const definition = { name, durable: true, autoDelete: false, arguments: new Map() };
  return { kind: 'queue', vhost: '/', definition } as const;
}

export function declare(store: Store, name: string) {
  store.save(queueRecord(name));
  return store.openLog({ kind: 'queue', vhost: '/', name, durable: true });
}

export function append(log: MessageLog, body: Buffer) {
  const entry = new Entry(0, undefined, body.length, 0, 0);
  log.append(entry, Message.of('', 'key', { deliveryMode: 2 }, body), true);
  return entry;
}

export function recovered(log: MessageLog) {
  const entries: Entry[] = [];
  log.recover((entry) => entries.push(entry));
  return entries;
}

export function fileSize(directory: string) {
  return statSync(join(directory, 'data.mdb')).size;
}

/** Every file's name, time of change and content. */
export function fingerprint(directory: string) {
  return readdirSync(directory).map((name) => {
    const path = join(directory, name);
    return [name, statSync(path).mtimeMs, createHash('sha1').update(readFileSync(path)).digest('hex')];
  });
}
