import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startPostgres } from '../../test/postgres/launcher.js';
import { type BrokerKind, type BrokerOptions, type BrokerProcess, startBroker } from './brokers.js';
import { type Remote, Worker } from './worker.js';

/** What a run may ask for. All but the shared brokers is cleaned up when the run ends, last first. */
export class Bench {
  private readonly shared = new Map<BrokerKind, BrokerProcess>();
  private readonly cleanUps: (() => unknown)[] = [];

  constructor(private readonly nodeArgs: string[]) {}

  /** The broker that the runs of a suite share, so that it is warm. Delete what you declare on it. */
  async broker(kind: BrokerKind): Promise<BrokerProcess> {
    const broker = this.shared.get(kind) ?? (await startBroker(kind, this.nodeArgs));
    this.shared.set(kind, broker);
    return broker;
  }

  /** A broker for this run alone. */
  async freshBroker(kind: BrokerKind, options?: BrokerOptions): Promise<BrokerProcess> {
    const broker = await startBroker(kind, this.nodeArgs, options);
    this.defer(broker.close);
    return broker;
  }

  /** A PostgreSQL with its default settings, for this run alone, so that no run pays for the checkpoint of another. */
  async postgres(): Promise<string> {
    const server = await startPostgres();
    this.defer(server.close);
    return server.url;
  }

  /**
   * Runs a module in a child process, with `gc()` exposed, and gives its exported functions.
   * @example bench.worker<typeof import('./load.js')>(new URL('./load.js', import.meta.url)).run(url)
   */
  worker<Module>(module: URL, nodeArgs: string[] = []): Remote<Module> {
    const worker = new Worker<Module>(module, [...this.nodeArgs, ...nodeArgs]);
    this.defer(() => worker.close());
    return worker.remote;
  }

  temporaryFolder(): string {
    const folder = mkdtempSync(join(tmpdir(), 'springhare-bench-'));
    this.defer(() => rmSync(folder, { recursive: true }));
    return folder;
  }

  uniqueName(prefix: string): string {
    return `${prefix}.${randomUUID().slice(0, 8)}`;
  }

  defer(cleanUp: () => unknown): void {
    this.cleanUps.push(cleanUp);
  }

  async endRun(): Promise<void> {
    while (this.cleanUps.length > 0) await this.cleanUps.pop()?.();
  }

  async closeBrokers(): Promise<void> {
    for (const broker of this.shared.values()) await broker.close();
    this.shared.clear();
  }
}
