import { type Clock, finish, isError } from '#conventions';
import type { AccessChange, AccessRules } from './access-rules.js';
import { Deadlines } from './deadlines.js';
import type { VhostDefinition } from './definitions.js';
import { DiskThrottle } from './disk-throttle.js';
import { ReplyError } from './errors.js';
import type { ExchangeType } from './exchanges/exchange-type.js';
import { exchangeTypes } from './exchanges/registry.js';
import type { Limits } from './limits.js';
import type { BrokerLogger } from './logger.js';
import { Memory } from './memory.js';
import { Pacer } from './pacer.js';
import { restoreTopology } from './restore.js';
import { Session, type SessionOptions } from './session/session.js';
import type { Store, TopologyRecord } from './store.js';
import { Taps } from './taps.js';
import { Turn } from './turn.js';
import { Vhost } from './vhost.js';
import { wallClock } from './wall-clock.js';

const WARN_OF_ALARM_EVERY = 60_000;
const SHUTDOWN = "broker forced connection closure with reason 'shutdown'";

export interface ModelOptions {
  readonly access: AccessRules;
  readonly limits: Limits;
  readonly logger: BrokerLogger;
  readonly store?: Store;
  readonly clock?: Clock;
  readonly exchangeTypes?: readonly ExchangeType[];
  readonly delayedExchange?: boolean;
}

/** The whole state of a broker, and its rules. It knows neither sockets nor disks. */
export class BrokerModel {
  readonly access: AccessRules;
  readonly limits: Limits;
  readonly logger: BrokerLogger;
  readonly store: Store | undefined;
  readonly clock: Clock;
  readonly exchangeTypes: ReadonlyMap<string, ExchangeType>;
  readonly turn: Turn;
  readonly deadlines: Deadlines;
  readonly diskThrottle: DiskThrottle;
  readonly pacer: Pacer;
  readonly memory: Memory;
  readonly taps = new Taps();
  readonly vhosts = new Map<string, Vhost>();
  readonly sessions = new Set<Session>();
  /** Why publishers must wait, by the source of each reason. */
  readonly alarms = new Map<string, string>();
  /** Rises with each write that must reach the disk before its reply goes out. */
  durableWrites = 0;
  /** Rises when permissions change, which outdates what channels remember of them. */
  accessVersion = 0;
  /** A fault for tests: a client's publish that this returns true for is dropped and nacked. */
  refusePublish: (() => boolean) | undefined = undefined;
  /** A fault for tests: an acked delivery that this returns true for is requeued instead. */
  loseAck: ((queue: string) => boolean) | undefined = undefined;
  /** While the broker stops, consumers that go do not take their auto-delete queues with them. */
  closing = false;
  private readonly warnedAt = new Map<string, number>();
  private restoring = true;
  private storeClosed: Promise<void> | undefined;

  constructor(options: ModelOptions) {
    this.access = options.access;
    this.limits = options.limits;
    this.logger = options.logger;
    this.store = options.store;
    this.clock = options.clock ?? wallClock;
    this.exchangeTypes = exchangeTypes(options.exchangeTypes ?? [], options.delayedExchange ?? true);
    this.turn = new Turn(this.clock, (error) => this.report(error));
    this.deadlines = new Deadlines(this.clock, this.turn);
    this.diskThrottle = new DiskThrottle(this);
    this.pacer = new Pacer(this.clock, this.turn, this.deadlines);
    this.memory = new Memory(this.limits.memoryLimit, (full) =>
      this.setAlarm('memory', full ? 'low on memory' : undefined),
    );
    this.store?.onAlarm((reason) => {
      this.setAlarm('disk', reason);
      this.diskThrottle.wake();
    });
    this.access.onChange((change) => this.accessChanged(change));
  }

  /** Brings back what the store holds. Call it once, before anything else. */
  restore(): void {
    restoreTopology(this, [...(this.store?.topology() ?? [])]);
    this.restoring = false;
  }

  /** Creates the vhost, or replaces the definition of the one of that name. */
  addVhost(definition: VhostDefinition): Vhost {
    const vhost = this.vhosts.get(definition.name) ?? new Vhost(this, definition);
    vhost.definition = definition;
    this.vhosts.set(vhost.name, vhost);
    this.save({ kind: 'vhost', definition });
    return vhost;
  }

  deleteVhost(vhost: Vhost): void {
    for (const session of this.sessions) if (session.vhost === vhost) session.kill(`vhost '${vhost.name}' is deleted`);
    vhost.clear();
    this.vhosts.delete(vhost.name);
    this.access.forgetVhost(vhost.name);
    this.forget({ kind: 'vhost', definition: vhost.definition });
  }

  /** Lets a user who has passed `access.authenticate` into a vhost. Throws `NOT_ALLOWED`. */
  openSession(options: SessionOptions): Session {
    if (this.closing) throw new ReplyError('CONNECTION_FORCED', SHUTDOWN);
    const vhost = this.vhosts.get(options.vhost);
    if (!vhost) throw new ReplyError('NOT_ALLOWED', `vhost ${options.vhost} not found`);
    if (!this.access.mayEnter(options.user, vhost.name)) {
      throw new ReplyError('NOT_ALLOWED', `access to vhost '${vhost.name}' refused for user '${options.user}'`);
    }
    const session = new Session(vhost, options);
    this.sessions.add(session);
    return session;
  }

  /** Blocks publishers for a reason, or with `undefined` withdraws that source's reason. */
  setAlarm(source: string, reason: string | undefined): void {
    if (this.alarms.get(source) === reason) return;
    if (reason === undefined) this.alarms.delete(source);
    else this.alarms.set(source, reason);
    if (reason === undefined) this.logger.info(`The ${source} alarm is over.`);
    else this.warnOfAlarm(reason);
    this.turn.defer({ deferred: false, run: () => this.sessions.forEach((session) => void session.alarmsChanged()) });
  }

  /** Calls back once all that was written so far is on disk; at once if there is no disk. */
  whenFlushed(callback: (error?: Error) => void): void {
    if (!this.store) callback();
    else if (this.storeClosed) void this.storeClosed.then(() => callback(), callback);
    else this.store.sync(callback);
  }

  save(record: TopologyRecord): void {
    if (!this.store || this.restoring) return;
    this.store.save(record);
    this.durableWrites++;
  }

  forget(record: TopologyRecord): void {
    if (!this.store) return;
    this.store.forget(record);
    this.durableWrites++;
  }

  rename(from: TopologyRecord, to: TopologyRecord): void {
    if (!this.store) return;
    this.store.rename(from, to);
    this.durableWrites++;
  }

  /** Runs code where nobody could be told of its failure. */
  guarded(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.report(error);
    }
  }

  report(error: unknown): void {
    this.logger.error(`Unexpected error: ${isError(error) ? error.stack : error}`);
  }

  async close(): Promise<void> {
    this.turn.run();
    this.closing = true;
    for (const session of this.sessions) session.kill(SHUTDOWN);
    this.turn.run();
    this.pacer.close();
    this.deadlines.close();
    this.storeClosed = this.store?.close();
    await this.storeClosed;
  }

  /** Publishers that outrun their consumers or the disk raise the same alarm again and again. */
  private warnOfAlarm(reason: string): void {
    const recent = Date.now() - (this.warnedAt.get(reason) ?? 0) < WARN_OF_ALARM_EVERY;
    if (!recent) this.warnedAt.set(reason, Date.now());
    this.logger[recent ? 'info' : 'warn'](`Publishers are blocked: ${reason}.`);
  }

  private accessChanged(change: AccessChange): void {
    this.accessVersion++;
    const vhost = change.kind === 'policies' && this.vhosts.get(change.vhost);
    if (vhost) finish(vhost.applyPolicies());
    if (change.kind !== 'user-deleted') return;
    for (const session of this.sessions)
      if (session.user === change.user) session.kill(`user '${change.user}' is deleted`);
  }
}
