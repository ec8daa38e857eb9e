import { setTimeout as sleep } from 'node:timers/promises';
import { type Clock, hasCode, type Logger, needsDatabase, systemClock, within } from '#client';
import { type BuiltIn, type Class, siteOf } from '#context';
import {
  Database,
  type Driver,
  EmbeddedDriver,
  type Job,
  Outbox,
  PoolDriver,
  prepareTables,
  ruleOf,
  Sagas,
  Scheduler,
  Storage,
  UNAVAILABLE,
} from '#database';
import type { Blueprint } from '../blueprint.js';
import { noSuchConnection } from '../built-ins.js';
import {
  checkedOptions,
  type DatabaseOptions,
  type DatabaseSettings,
  settingsOf,
  sourceOf,
} from '../database/options.js';
import { scheduledMethods } from '../database/scheduled.js';
import { type DatabaseOwner, owners, transactionalMethods } from '../database/transactional.js';
import type { Health } from '../operations/health.js';
import type { RabbitConnection } from '../rabbit-connection.js';
import type { Module, ModuleHost } from './module.js';

/** How the test kit gives an application another database, and follows its work. */
export interface DatabaseStandIn {
  open(options: DatabaseOptions, schema: string): Promise<{ driver: Driver; schema: string }>;
  follow(storage: Storage): void;
}

const LONGEST_DRAIN = 5000;
const LONGEST_CLOSE = 1000;
const START_UP_PAUSE = 200;
/** A wrong login or an unknown database, which waiting does not mend. */
const REFUSAL = /^(28|3D)/;
const WALL_CLOCK: Clock = { ...systemClock, now: (): number => Date.now() };

/** Opens the application's database, if it asks for one, and joins it to every connection. */
export class DatabaseModule implements Module, DatabaseOwner {
  readonly name = 'the database';
  readonly database = new Database(() => ({ ...this.opened.context, units: this.opened.units }));
  readonly beans: readonly BuiltIn[];
  isStarting = true;
  private blueprint!: Blueprint;
  private connections: readonly RabbitConnection[] = [];
  private driver: Driver | undefined;
  private storage: Storage | undefined;

  constructor(
    private readonly options: boolean | DatabaseOptions | undefined,
    private readonly nodeEnv: string | undefined,
    private readonly standIn: DatabaseStandIn | undefined,
  ) {
    const bean = (type: Class, what: string, make: () => unknown): BuiltIn => ({
      // Not a name that a bean or a binding of the application is likely to have.
      name: `springhare${type.name}`,
      type,
      create: (): unknown => {
        if (!options) throw needsDatabase(what);
        return make();
      },
    });
    const [scheduler, outbox] = [
      new Scheduler(() => this.opened.schedulerParts),
      new Outbox(() => this.opened.outboxParts),
    ];
    this.beans = [
      bean(Database, 'A bean that injects Database', () => this.database),
      bean(Scheduler, 'The Scheduler', () => scheduler),
      bean(Outbox, 'The Outbox', () => outbox),
      bean(Sagas, 'A @Saga', () => this.opened.sagas),
    ];
  }

  private get opened(): Storage {
    if (!this.storage) throw needsDatabase('This call');
    return this.storage;
  }

  hasBean(instance: unknown): boolean {
    return [...this.blueprint.context.started.values()].includes(instance);
  }

  inspect(blueprint: Blueprint): void {
    this.blueprint = blueprint;
    if (this.options) return;
    for (const bean of blueprint.context.definitions) {
      const [use] = bean.type && bean.source.kind !== 'stub' ? transactionalMethods.members(bean.type) : [];
      const job = bean.type && bean.source.kind !== 'stub' && scheduledMethods.members(bean.type)[0];
      if (job) throw needsDatabase(`${siteOf(job.owner, job.member)} is @Scheduled, and so`);
      if (use) throw needsDatabase(`${siteOf(use.owner, use.member)} is @Transactional, and so`);
    }
  }

  async connected(connections: readonly RabbitConnection[], { settings, logger }: ModuleHost): Promise<void> {
    if (!this.options) return;
    this.connections = connections;
    const options = checkedOptions(this.options);
    const own = settingsOf(options, settings.properties);
    const { driver, schema } = (await this.standIn?.open(options, own.schema)) ?? {
      driver: await this.open(options, own, logger),
      schema: own.schema,
    };
    this.driver = driver;
    const { clock = WALL_CLOCK, startupTimeout } = this.connection(undefined).connectionFactory.parts.settings;
    await whenReachable(startupTimeout, () =>
      prepareTables(driver, schema, own.createTables || this.standIn !== undefined),
    );
    this.storage = new Storage({
      ...{ driver, schema, clock, logger, retention: own.retention },
      factories: new Map(connections.map(({ name, connectionFactory }) => [name, connectionFactory])),
      templateOf: (name) => this.connection(name).template,
    });
    this.standIn?.follow(this.storage);
    owners.add(this);
  }

  async start(): Promise<void> {
    this.isStarting = false;
    const jobs: Job[] = [];
    for (const [name, { listeners }] of this.blueprint.planner.plans) {
      for (const { job, site, queues, methods, instance } of listeners) {
        // A stub that lacks the method has no listener either.
        if (!job || !methods.some(({ member }) => typeof Object(instance())[member] === 'function')) continue;
        if (!this.storage) throw needsDatabase(`${site} is @Scheduled, and so`);
        const { template } = this.connection(name);
        jobs.push({ name: job.name, rule: await ruleOf(job.timing, site), queue: queues[0] as string, template });
      }
    }
    await this.storage?.start(jobs);
  }

  health(): Pick<Health, 'database'> {
    return this.storage ? { database: this.storage.health } : {};
  }

  async stop(): Promise<void> {
    const timeouts = this.connections.map(
      ({ connectionFactory }) => connectionFactory.parts.settings.shutdownTimeout / 2,
    );
    await this.storage?.stop(Math.min(LONGEST_DRAIN, ...timeouts));
  }

  async close(): Promise<void> {
    owners.delete(this);
    if (this.driver) await within(LONGEST_CLOSE, this.driver.close());
    this.storage?.units.dispose();
  }

  private connection(name: string | undefined): RabbitConnection {
    const found = name === undefined ? this.connections[0] : this.connections.find((each) => each.name === name);
    if (found) return found;
    throw noSuchConnection(
      name as string,
      this.connections.map((each) => each.name),
    );
  }

  private async open(options: DatabaseOptions, { poolSize }: DatabaseSettings, logger: Logger): Promise<Driver> {
    const source = sourceOf(options, this.blueprint.settings.properties, this.nodeEnv);
    if ('pool' in source) return new PoolDriver(source.pool);
    if ('url' in source) return PoolDriver.open(source.url, poolSize);
    const where = source.dataDir ? `with its data in ${source.dataDir}` : 'in memory';
    logger.info({}, `No database address is set, so the embedded database runs ${where}`);
    return EmbeddedDriver.open(source.dataDir);
  }
}

/** A database that starts beside the application may be a little later than it. */
async function whenReachable(timeout: number, work: () => Promise<void>): Promise<void> {
  const deadline = performance.now() + timeout;
  for (;;) {
    try {
      return await work();
    } catch (error) {
      const isAway = hasCode(error, UNAVAILABLE) && !REFUSAL.test(Object((error as Error).cause).code);
      if (!isAway || performance.now() + START_UP_PAUSE > deadline) throw error;
      await sleep(START_UP_PAUSE);
    }
  }
}
