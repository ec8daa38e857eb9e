import { setTimeout as sleep } from 'node:timers/promises';
import {
  Activity,
  type Clock,
  type ConnectionFactory,
  type Logger,
  type Message,
  type RabbitTemplate,
  UnitsOfWork,
  within,
} from '#client';
import { Availability } from './availability.js';
import { beginnerOn } from './begin.js';
import { Database, transactionOf } from './database.js';
import type { Driver } from './drivers/driver.js';
import { Inbox } from './inbox.js';
import type { Landing } from './outbox/flight.js';
import { OutboxGauge } from './outbox/gauge.js';
import type { OutboxParts } from './outbox/outbox.js';
import { OutboxRelay } from './outbox/relay.js';
import { Writer } from './outbox/writer.js';
import type { Poller, PollerParts } from './poller.js';
import { Pruner } from './pruner.js';
import { Sagas } from './sagas/sagas.js';
import { Scheduler, type SchedulerParts } from './scheduling/scheduler.js';
import { type Job, Ticker } from './scheduling/ticker.js';
import { Timekeeper } from './scheduling/timekeeper.js';
import { DatabaseTransaction } from './transaction.js';

export interface DatabaseHealth {
  state: 'up' | 'down';
  reason?: string;
  /** Milliseconds for which the oldest committed message has waited for the broker, or 0. It is read once a second. */
  oldestUnsentAge: number;
  /** The messages that are parked in the outbox, counted up to 10,000. */
  parked: number;
}

/** For the test kit: what has become of a committed send. */
export type SendObserver = (message: Message, fate: 'scheduled' | Landing['kind'], error?: unknown) => void;

export interface StorageContext {
  readonly driver: Driver;
  readonly schema: string;
  readonly retention: number;
  /** Counted from 1970. */
  readonly clock: Clock;
  readonly logger: Logger;
  readonly factories: ReadonlyMap<string, ConnectionFactory>;
  templateOf(connection: string | undefined): RabbitTemplate;
}

/** Makes the parts that work on one database, joins them to the connections, and starts and stops them. */
export class Storage {
  observer: SendObserver | undefined;
  readonly transacting = new Activity();
  readonly looking = new Activity();
  /** How many messages have left the outbox or been parked in it. */
  landings = 0;
  /** Whether anything has been written in another library's transaction. */
  hasJoined = false;
  readonly units: UnitsOfWork;
  readonly sagas: Sagas;
  readonly outboxParts: OutboxParts;
  readonly schedulerParts: SchedulerParts;
  private readonly availability: Availability;
  private readonly relays = new Map<string, OutboxRelay>();
  private readonly timekeeper: Timekeeper;
  private readonly gauge: OutboxGauge;
  private readonly pollers: Poller[];
  private readonly polling: PollerParts;

  constructor(readonly context: StorageContext) {
    const { driver, schema, retention, clock, logger, factories, templateOf } = context;
    const availability = new Availability(driver, schema, logger);
    const polling = {
      clock,
      looking: this.looking,
      onFailure: availability.onFailure,
    };
    this.gauge = new OutboxGauge(schema);
    const timekeeper = new Timekeeper(availability, schema, polling, this.gauge, this.wakeRelays);
    const pruner = new Pruner(availability, schema, retention, polling);
    const inbox = new Inbox(schema, clock, pruner.noteRecord);
    const writer = new Writer({
      ...{ schema, clock },
      connections: new Map(Array.from(factories, ([name, { parts }]) => [parts.sender, name])),
      onWritten: (connection: string, isCommitted: boolean): void =>
        this.relays.get(connection)?.expectWork(isCommitted),
      onJoined: (): void => {
        this.hasJoined = true;
      },
      onScheduled: (time: number, message: Message): void => {
        timekeeper.poller.expect(time);
        this.observer?.(message, 'scheduled');
      },
    });
    const begin = beginnerOn(driver);
    const units = new UnitsOfWork(() => new DatabaseTransaction(begin, writer.write), this.transacting, 'refuse');
    const database = new Database(() => ({ driver, units }));
    const relaying = { ...polling, database: availability, schema, onLanded: this.noteLanded };
    for (const [name, factory] of factories) {
      this.relays.set(
        name,
        new OutboxRelay(name, factory, { ...relaying, onRefusal: (time) => timekeeper.poller.expect(time) }),
      );
      factory.parts.units.ofDatabase = units;
      factory.parts.database = {
        units,
        isolate: (unit, isolation) => transactionOf(unit).demand(isolation),
        record: inbox.record.bind(inbox),
        isOutage: availability.isOutage.bind(availability),
        whenBack: availability.whenBack.bind(availability),
      };
    }
    const onReplay = (): void =>
      units.current ? transactionOf(units.current).afterCommit(this.wakeRelays) : this.wakeRelays();
    this.units = units;
    this.availability = availability;
    this.timekeeper = timekeeper;
    this.polling = polling;
    this.pollers = [timekeeper.poller, pruner.poller];
    this.outboxParts = { database, schema, onReplay };
    const joinedId = (): string | undefined => units.current && transactionOf(units.current).joinedId;
    this.schedulerParts = { database, schema, clock, appointments: writer.appointments, templateOf, joinedId };
    const scheduler = new Scheduler(() => this.schedulerParts);
    this.sagas = new Sagas({ database, scheduler, schema, clock, onCompleted: pruner.noteRecord });
  }

  get health(): DatabaseHealth {
    const { reason } = this.availability;
    const { oldestUnsent, parked } = this.gauge;
    const oldestUnsentAge = oldestUnsent === undefined ? 0 : Math.max(0, this.context.clock.now() - oldestUnsent);
    return { state: reason === undefined ? 'up' : 'down', ...(reason && { reason }), oldestUnsentAge, parked };
  }

  get isRelaying(): boolean {
    return this.looking.count > 0 || [...this.relays.values()].some((relay) => relay.isBusy);
  }

  async start(jobs: readonly Job[]): Promise<void> {
    const { database, schema } = this.schedulerParts;
    for (const { poller } of this.relays.values()) void poller.start();
    for (const poller of this.pollers) void poller.start();
    const tickers = jobs.map((job) => new Ticker(job, database, this.availability, schema, this.polling).poller);
    this.pollers.push(...tickers);
    await Promise.all(tickers.map((ticker) => ticker.start()));
  }

  /** Reads the tables now, for what was committed without a word to this instance. */
  async catchUp(): Promise<void> {
    await Promise.all(
      [this.timekeeper.poller, ...Array.from(this.relays.values(), ({ poller }) => poller)].map((each) =>
        each.lookNow(),
      ),
    );
  }

  /** Relays what has been committed, for `timeout` at most. The rest stays for the next start. */
  async stop(timeout: number): Promise<void> {
    const relays = [...this.relays.values()];
    let isInTime = true;
    const drain = async (): Promise<void> => {
      await Promise.all([this.transacting.idle(), ...this.pollers.map((poller) => poller.stop())]);
      this.wakeRelays();
      while (isInTime && this.isRelaying && this.availability.reason === undefined) await sleep(1);
    };
    await within(timeout, drain());
    isInTime = false;
    await Promise.all(relays.map((relay) => relay.stop()));
  }

  private readonly wakeRelays = (): void => {
    for (const relay of this.relays.values()) relay.expectWork(true);
  };

  private readonly noteLanded = (landings: readonly Landing[]): void => {
    this.landings += landings.length;
    if (!this.observer) return;
    for (const { stored, kind, ...rest } of landings)
      if (stored) this.observer(stored.message, kind, 'error' in rest ? rest.error : undefined);
  };
}
