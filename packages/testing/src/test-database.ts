import { randomBytes } from 'node:crypto';
import { type DatabaseOptions, type DatabaseStandIn, postgresUrl } from '#boot';
import {
  Driver,
  EmbeddedDriver,
  PoolDriver,
  quotedSchema,
  type SendObserver,
  type Session,
  type Storage,
} from '#database';

import { RabbitTestError } from './errors.js';

const POOL_SIZE = 10;

/** PGlite takes seconds to start, so each is kept for the next test of the process. */
const spare: EmbeddedDriver[] = [];

/** A driver whose `close` is the kit's. Work that outlasts its test must not reach the next one's tables. */
class LentDriver extends Driver {
  readonly size: number;
  private isClosed = false;

  constructor(
    private readonly driver: Driver,
    private readonly giveBack: () => Promise<void>,
  ) {
    super();
    this.size = driver.size;
  }

  async connect(): Promise<Session> {
    if (this.isClosed) throw new RabbitTestError('TEST_CLOSED', 'The test has been closed. Is an await missing?');
    return this.driver.connect();
  }

  close(): Promise<void> {
    this.isClosed = true;
    return this.giveBack();
  }
}

/** Gives a test's application clean tables, and tells what its database is busy with. */
export class TestDatabase implements DatabaseStandIn {
  private storage: Storage | undefined;

  constructor(
    private readonly url: string | undefined,
    private readonly observer: SendObserver,
  ) {}

  get progress(): number {
    return this.storage?.landings ?? 0;
  }

  async open({ pool }: DatabaseOptions, schema: string): Promise<{ driver: Driver; schema: string }> {
    if (!pool && !this.url) {
      const embedded = spare.pop() ?? (await EmbeddedDriver.open());
      const giveBack = (): Promise<void> => embedded.wipe().then(() => void spare.push(embedded));
      return { driver: new LentDriver(embedded, giveBack), schema };
    }
    const server = pool ? new PoolDriver(pool) : await PoolDriver.open(postgresUrl(this.url, 'databaseUrl'), POOL_SIZE);
    const own = quotedSchema(`springhare_test_${randomBytes(8).toString('hex')}`);
    const giveBack = async (): Promise<void> => {
      await server.query(`drop schema if exists ${own} cascade`).finally(() => server.close());
    };
    return { driver: new LentDriver(server, giveBack), schema: own };
  }

  follow(storage: Storage): void {
    this.storage = storage;
    storage.observer = this.observer;
  }

  /** With `areHung`, a transaction may be that of a handler which only its timeout will end. */
  busy(areHung: boolean): string[] {
    if (!this.storage || areHung) return [];
    const { transacting, isRelaying } = this.storage;
    return [
      ...(transacting.count > 0 ? [`the database has unfinished transactions: ${transacting.count}`] : []),
      ...(isRelaying ? ["the database's outbox or schedules are being read"] : []),
    ];
  }

  /** Another library commits without a word. Resolves to whether it may have. */
  async catchUp(): Promise<boolean> {
    const { storage } = this;
    if (!storage?.hasJoined) return false;
    const { landings } = storage;
    await storage.catchUp();
    return storage.isRelaying || storage.landings > landings;
  }
}
