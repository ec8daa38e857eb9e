import type { BrokerLogger } from '../model/logger.js';
import type { Database } from './database.js';
import type { Write } from './record.js';

/** Tells the source of some writes what became of them. It keeps those that failed for the next commit. */
export type Settle = (committed: boolean) => void;

export interface Changes {
  collect(writes: Write[]): Settle;
}

export interface CommitSource extends Changes {
  /** About how many bytes of entries are still to be written. */
  unwritten(): number;
  /** Commits, by themselves, whatever changes only give space back. */
  freeSpace(): void;
}

type Waiter = (error?: Error) => void;

/** With nobody waiting, a commit is put off a little: an ack then costs the next confirm no flush of its own. */
const UNHURRIED_MS = 10;
const HURRY_BYTES = 4 * 1024 * 1024;
const ALARM_BYTES = 64 * 1024 * 1024;
const RETRY_MS = 500;

/** Runs one commit at a time, each with everything that changed while the one before was being flushed. */
export class Committer {
  private waiters: Waiter[] = [];
  private pending = false;
  private unwrittenBytes = 0;
  private timer: NodeJS.Timeout | undefined = undefined;
  private immediate: NodeJS.Immediate | undefined = undefined;
  private running: Promise<void> | undefined = undefined;
  private failure: Error | undefined = undefined;
  private closing = false;
  private alarm: string | undefined = undefined;
  private readonly alarmListeners: ((reason: string | undefined) => void)[] = [];

  constructor(
    private readonly database: Database,
    private readonly source: CommitSource,
    private readonly logger: BrokerLogger,
  ) {}

  changed(): void {
    if (this.pending) return;
    this.pending = true;
    this.schedule();
  }

  added(bytes: number): void {
    this.unwrittenBytes += bytes;
    if (this.unwrittenBytes < HURRY_BYTES) return;
    this.schedule();
    this.updateAlarm();
  }

  sync(waiter: Waiter): void {
    this.waiters.push(waiter);
    this.pending = true;
    this.schedule();
  }

  onAlarm(listener: (reason: string | undefined) => void): void {
    this.alarmListeners.push(listener);
    if (this.alarm !== undefined) listener(this.alarm);
  }

  /** Makes one attempt now, between two others. A failure is retried like any other. */
  async flush(): Promise<void> {
    while (this.running) await this.running;
    await this.start();
  }

  async close(): Promise<void> {
    this.closing = true;
    await this.flush();
    if (this.failure === undefined) return;
    this.logger.error(`Stopping with changes that could not be written: ${this.failure.message}`);
    for (const waiter of this.waiters.splice(0)) waiter(this.failure);
  }

  /** What was added may have been acked since. */
  private get hasMuchToWrite(): boolean {
    return this.unwrittenBytes >= HURRY_BYTES && this.source.unwritten() >= HURRY_BYTES;
  }

  private schedule(): void {
    if (this.running || this.immediate || this.closing || !this.pending) return;
    if (!this.failure && (this.waiters.length > 0 || this.hasMuchToWrite)) {
      this.immediate = setImmediate(() => this.start());
    } else this.timer ??= setTimeout(() => this.start(), this.failure ? RETRY_MS : UNHURRIED_MS);
  }

  private start(): Promise<void> {
    clearTimeout(this.timer);
    clearImmediate(this.immediate);
    this.timer = this.immediate = undefined;
    this.running = this.commit().finally(() => {
      this.running = undefined;
      this.schedule();
    });
    return this.running;
  }

  private async commit(): Promise<void> {
    if (this.failure) this.source.freeSpace();
    const { waiters, unwrittenBytes } = this;
    this.waiters = [];
    this.pending = false;
    const writes: Write[] = [];
    const settle = this.source.collect(writes);
    // lmdb prints a stack trace for each commit that fails in the background, so retries run in the foreground.
    const failure = this.failure ? this.database.commitNow(writes) : await this.database.commit(writes);
    settle(failure === undefined);
    if (failure) {
      this.waiters = waiters.concat(this.waiters);
      this.pending = true;
    } else this.unwrittenBytes -= unwrittenBytes;
    this.report(failure);
    if (!failure) for (const waiter of waiters) waiter();
  }

  private report(failure: Error | undefined): void {
    if (failure && !this.failure) {
      this.logger.error(
        `Cannot write to the data directory (${failure.message}). Is the disk full? Publishers are blocked until a write succeeds.`,
      );
    }
    if (!failure && this.failure) this.logger.info('The data directory takes writes again.');
    this.failure = failure;
    this.updateAlarm();
  }

  private updateAlarm(): void {
    const behind = this.unwrittenBytes >= ALARM_BYTES ? 'waiting for the disk' : undefined;
    const alarm = this.failure ? 'low on disk' : behind;
    if (alarm === this.alarm) return;
    this.alarm = alarm;
    for (const listener of this.alarmListeners) listener(alarm);
  }
}
