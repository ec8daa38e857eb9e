import type { RabbitApplication, RabbitTemplate } from '#boot';
import { type Contract, hasCode, invalidOption } from '#client';
import type { Token } from '#context';
import { Expectations } from './expectations.js';
import { Faults } from './faults.js';
import { IdleWatcher } from './idle-watcher.js';
import { Journal } from './journal.js';
import { type Launched, launchOn } from './launch.js';
import { show } from './narration.js';
import { launchNestOn, type NestApp } from './nest.js';
import { DEFAULT_TIMEOUT, type RabbitTestOptions } from './options.js';
import { PrivateBrokers } from './private-brokers.js';
import {
  type AnyQuery,
  type Criteria,
  type ErrorMatcher,
  type Expectation,
  matches,
  type Query,
  type SentQuery,
  toCriteria,
} from './query.js';
import { RealBroker } from './real-broker.js';
import type { Failure, Handled, MessageRecord, Parked, Sent } from './records.js';
import type { TestBroker } from './test-broker.js';
import { TestClock } from './test-clock.js';
import { TestDatabase } from './test-database.js';
import { Timeline } from './timeline.js';

interface Parts extends Launched {
  readonly nest?: NestApp;
  readonly testBroker: TestBroker;
  readonly database: TestDatabase;
  readonly timeline: Timeline;
  readonly journal: Journal;
  readonly timeout: number;
}

/**
 * An application's real components on a private broker, with a clock that the test moves.
 *
 * @example
 * await using test = await RabbitTest.start({ components: [Topology, Checkout, PaymentCheck] });
 * await test.get(Checkout).place(order);
 * await test.clock.advance(30 * 60_000);
 * await test.expectHandled(Order);
 */
export class RabbitTest<App extends NestApp = NestApp> implements AsyncDisposable {
  readonly app: RabbitApplication;
  readonly clock: TestClock;
  readonly faults: Faults;
  private readonly parts: Parts;
  private readonly watcher: IdleWatcher;
  private readonly expectations: Expectations;
  private closing: Promise<void> | undefined;

  private constructor(parts: Parts) {
    const { app, connections, database, testBroker, timeline, journal, timeout } = parts;
    this.app = app;
    this.parts = parts;
    this.watcher = new IdleWatcher(connections, database, testBroker, timeline, journal, timeout);
    this.expectations = new Expectations(journal, this.watcher);
    this.clock = new TestClock(timeline, testBroker, () => this.idle());
    this.faults = new Faults(testBroker, connections);
  }

  /** Takes the options of `RabbitApplication.run`, but ignores every broker and database address in them and in the settings. */
  static async start<Module extends NestApp = NestApp, App extends NestApp = Module>(
    options: RabbitTestOptions<Module, App> = {},
  ): Promise<RabbitTest<App>> {
    const { url, databaseUrl, broker, timeout = DEFAULT_TIMEOUT, nest, createNestApp, ...application } = options;
    if (!(timeout > 0)) throw invalidOption(`timeout must be a number of milliseconds, not ${show(timeout)}.`);
    const timeline = new Timeline();
    const journal = new Journal(timeline);
    const testBroker = url ? new RealBroker(url, timeline) : new PrivateBrokers(broker, timeline, journal.tap);
    const database = new TestDatabase(databaseUrl, journal.noteFate);
    try {
      const environment = { testBroker, timeline, journal, isEmpty: !url && !broker?.definitions };
      const given = { ...application, databaseStandIn: database };
      const launched = await (nest
        ? launchNestOn(environment, given, nest, createNestApp ?? ((module: Module): NestApp => module))
        : launchOn(environment, given));
      return new RabbitTest({ ...launched, database, testBroker, timeline, journal, timeout });
    } catch (error) {
      await testBroker.close();
      timeline.close();
      throw error;
    }
  }

  /** The Nest application, or the testing module, that the option `nest` has started. */
  get nest(): App {
    if (!this.parts.nest) throw invalidOption('This test has no Nest application. Start it with the option nest.');
    return this.parts.nest as App;
  }

  /** The default connection's template. */
  get template(): RabbitTemplate {
    return this.app.connection().template;
  }

  /** The address of the default connection's broker, for a client of your own. */
  get url(): string {
    return this.app.connection().connectionFactory.parts.settings.url as string;
  }

  /** The bean of a class or a name, or its stub. */
  get<T>(token: Token<T>, name?: string): T {
    return this.app.get(token, name);
  }

  /** Resolves when nothing is in flight and no handler is running. What waits for the clock does not count. */
  idle(): Promise<void> {
    return this.watcher.idle();
  }

  /** The sends so far, also those that failed. */
  sent<T = unknown>(query?: SentQuery<T>): Sent<T>[] {
    return select(this.parts.journal.sent, query) as Sent<T>[];
  }

  handled<T = unknown>(query?: Query<T>): Handled<T>[] {
    return select(this.parts.journal.handled, query) as Handled<T>[];
  }

  failures<T = unknown>(query?: Query<T>): Failure<T>[] {
    return select(this.parts.journal.failures, query) as Failure<T>[];
  }

  parked<T = unknown>(query?: Query<T>): Parked<T>[] {
    return select(this.parts.journal.parked, query) as Parked<T>[];
  }

  /** Waits for a send that the broker has routed or is delaying, and resolves to the latest. */
  async expectSent<T = unknown>(query?: SentQuery<T, Expectation<T, Contract<T>>>): Promise<Sent<T>> {
    return (await this.expectations.expect('be sent', this.parts.journal.sent, toCriteria(query))) as Sent<T>;
  }

  /** Waits for a handler to finish with such a message, and resolves to the latest. */
  async expectHandled<T = unknown>(query?: Query<T, Expectation<T>>): Promise<Handled<T>> {
    return (await this.expectations.expect('be handled', this.parts.journal.handled, toCriteria(query))) as Handled<T>;
  }

  /** Waits for a handler to throw, and resolves to the latest such failure. None that match will fail the test. */
  async expectFailure<T = unknown>(query?: ErrorMatcher | Contract<unknown, T> | Expectation<T>): Promise<Failure<T>> {
    const expectation = aboutError(query);
    if (expectation.times !== 0) this.expectations.allowFailure(expectation);
    return (await this.expectations.expect('fail', this.parts.journal.failures, expectation)) as Failure<T>;
  }

  /** Waits for a message to be parked, and resolves to the latest. The failures that led there will not fail the test. */
  async expectParked<T = unknown>(query?: Query<T, Expectation<T>>): Promise<Parked<T>> {
    const expectation = toCriteria(query);
    if (expectation.times !== 0) this.expectations.allowParking(expectation);
    return (await this.expectations.expect('be parked', this.parts.journal.parked, expectation)) as Parked<T>;
  }

  /** Keeps failures from failing the test, whether or not they happen: those that match, or all. */
  allowFailures<T = unknown>(query?: ErrorMatcher | Contract<unknown, T> | Criteria<T>): void {
    this.expectations.allowFailure(aboutError(query));
  }

  /** Lets what is in flight finish, and stops everything. Rejects if a message failed and the test did not expect it. */
  close(): Promise<void> {
    // A test that has closed it by hand has seen the verdict, and must not get it again from `await using`.
    if (this.closing) return this.closing.catch(() => {});
    this.closing = this.stop();
    return this.closing;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  private async stop(): Promise<void> {
    const { testBroker, timeline, timeout } = this.parts;
    try {
      this.faults.unblockPublishers();
      if (!this.watcher.isStuck) await this.watcher.idle(timeout);
    } catch (error) {
      // A test may end with a handler still waiting.
      if (!hasCode(error, 'NOT_IDLE')) throw error;
    } finally {
      this.watcher.close();
      await this.parts.close().finally(() => testBroker.close());
      timeline.close();
    }
    this.expectations.throwIfFailed();
  }
}

function select<R extends MessageRecord, T>(records: readonly R[], query: AnyQuery<T> | undefined): R[] {
  const criteria = toCriteria(query);
  return records.filter((record) => matches(record, criteria));
}

function aboutError<T>(query: ErrorMatcher | Contract | Expectation<T> = {}): Expectation<T, Contract> {
  return typeof query === 'object' && !(query instanceof RegExp) ? toCriteria(query) : { error: query };
}
