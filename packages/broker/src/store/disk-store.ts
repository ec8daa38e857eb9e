import type { BrokerLogger } from '../model/logger.js';
import type { LogOwner, MessageLog, Store, TopologyRecord } from '../model/store.js';
import { NO_HOLDER } from './chunk-format.js';
import { Chunks, type Run, refOf } from './chunks.js';
import { Committer, type Settle } from './committer.js';
import type { Database } from './database.js';
import { Log } from './log.js';
import { putJson, readJson, type Write } from './record.js';
import { Records } from './records.js';
import { decodeTopology, encodeTopology, identityOf, type StoredTopology, TOPOLOGY_KINDS } from './topology.js';

export class DiskStore implements Store {
  /** Where users, permissions and policies are kept too. */
  readonly records: Records;
  private readonly committer: Committer;
  private readonly chunks: Chunks;
  private recoveredTopology: TopologyRecord[] = [];
  private readonly recoveredLogs = new Map<number, Log>();
  private run: Run;
  private runSaved = false;
  private closed: Promise<void> | undefined;

  constructor(
    private readonly database: Database,
    logger: BrokerLogger,
    private readonly release: () => void,
  ) {
    const source = {
      collect: (writes: Write[]) => this.collect(writes),
      freeSpace: () => this.freeSpace(),
      unwritten: () => this.unwritten,
    };
    this.committer = new Committer(database, source, logger);
    this.records = new Records(database, this.committer);
    const [stored] = database.all('run');
    const last = stored ? (readJson(stored[1]) as Run) : { running: false, crashedBelow: 0 };
    this.chunks = new Chunks(database, this.committer, last);
    this.run = { running: true, crashedBelow: this.chunks.crashedBelow };
    this.recoverTopology();
    this.recoverMessages();
  }

  get unwritten(): number {
    return this.chunks.unwritten;
  }

  /** Notes that a run has begun. A full disk does not stop it: consumers must be able to drain the queues. */
  begin(): Promise<void> {
    return this.committer.flush();
  }

  topology(): Iterable<TopologyRecord> {
    return this.recoveredTopology.splice(0);
  }

  save(record: TopologyRecord): void {
    this.records.put(record.kind, identityOf(record), encodeTopology(record));
  }

  forget(record: TopologyRecord): void {
    this.records.delete(record.kind, identityOf(record));
  }

  rename(from: TopologyRecord, to: TopologyRecord): void {
    this.records.rename(from.kind, identityOf(from), identityOf(to));
    this.save(to);
  }

  openLog({ kind, vhost, name, durable }: LogOwner): MessageLog {
    const holder = durable ? this.records.idOf(kind, [vhost, name]) : NO_HOLDER;
    const log = this.recoveredLogs.get(holder) ?? new Log(holder, this.chunks);
    this.recoveredLogs.delete(holder);
    return log;
  }

  sync(callback: (error?: Error) => void): void {
    this.committer.sync(callback);
  }

  onAlarm(listener: (reason: string | undefined) => void): void {
    this.committer.onAlarm(listener);
  }

  close(): Promise<void> {
    this.closed ??= this.finish();
    return this.closed;
  }

  private async finish(): Promise<void> {
    this.run = { ...this.run, running: false };
    this.runSaved = false;
    await this.committer.close();
    await this.database.close();
    this.release();
  }

  private recoverTopology(): void {
    for (const kind of TOPOLOGY_KINDS) {
      const decode = (stored: StoredTopology): TopologyRecord => decodeTopology(kind, stored);
      for (const stored of this.records.recovered(kind, (value: StoredTopology) => identityOf(decode(value)))) {
        const record = decode(stored);
        this.recoveredTopology.push(record);
        if (kind !== 'queue' && kind !== 'exchange') continue;
        const holder = this.records.idOf(kind, identityOf(record));
        this.recoveredLogs.set(holder, new Log(holder, this.chunks));
      }
    }
  }

  private recoverMessages(): void {
    for (const chunk of this.chunks.all()) {
      chunk.forEachStored((slot, holder) => {
        const log = this.recoveredLogs.get(holder);
        if (log) log.adopt(refOf(chunk, slot));
        else this.chunks.remove(refOf(chunk, slot));
      });
    }
  }

  private collect(writes: Write[]): Settle {
    const { run } = this;
    if (!this.runSaved) writes.push(putJson('run', 0, run));
    const settlers = [this.records.collect(writes), this.chunks.collect(writes)];
    return (committed) => {
      if (committed && run === this.run) this.runSaved = true;
      for (const settle of settlers) settle(committed);
    };
  }

  /** Erasing takes a few free pages itself, so it starts with one chunk and goes on with the space that it gains. */
  private freeSpace(): void {
    for (let limit = 1, committed = true; committed; limit *= 2) {
      // LMDB hands out the pages that one commit has freed only after another, so something is always written.
      const writes = [putJson('run', 0, { ...this.run, running: true })];
      const settle = this.chunks.collectErasures(writes, limit);
      committed = this.database.commitNow(writes) === undefined;
      settle(committed);
      if (writes.length === 1) return;
    }
  }
}
