import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { listed, RabbitTestError } from './errors.js';
import type { Journal } from './journal.js';
import type { Reading, TestBroker } from './test-broker.js';
import type { TestDatabase } from './test-database.js';
import type { Timeline } from './timeline.js';
import type { WatchedConnection } from './watched-connection.js';

/** After this many looks at which nothing has moved, the wait is for something slow, and need not take a core. */
const EAGER_LOOKS = 16;
/** Messages that go round in a circle keep moving. They are given up on after this many timeouts. */
const TIMEOUTS_WHILE_MOVING = 10;

/** Real milliseconds after which a handler that has a timeout is taken to hang. */
const HUNG_AFTER = 500;

interface Look extends Reading {
  /** Nothing is busy, and nothing has moved for a whole turn of the event loop. */
  readonly isIdle: boolean;
  /** Real milliseconds since something last moved. */
  readonly stillFor: number;
}

/** Waits for the application, by looking at all its parts once in each turn of the event loop. */
export class IdleWatcher {
  /** Whether the last wait for idleness was given up. */
  isStuck = false;
  private isClosed = false;

  constructor(
    private readonly connections: readonly WatchedConnection[],
    private readonly database: TestDatabase,
    private readonly testBroker: TestBroker,
    private readonly timeline: Timeline,
    private readonly journal: Journal,
    private readonly timeout: number,
  ) {}

  async idle(longest: number = this.timeout * TIMEOUTS_WHILE_MOVING): Promise<void> {
    const deadline = performance.now() + longest;
    const { isIdle, stillFor, busy } = await this.watch(
      (look) => look.isIdle || look.stillFor > this.timeout || performance.now() > deadline,
    );
    this.isStuck = !isIdle;
    if (isIdle) return (await this.database.catchUp()) ? this.idle(deadline - performance.now()) : undefined;
    const problem =
      stillFor > this.timeout
        ? `nothing has moved for ${this.timeout} ms. Still busy:${this.describe(busy)}`
        : `messages have kept moving for ${longest} ms. Do they go round in a circle?\n${this.journal.story}`;
    throw new RabbitTestError('NOT_IDLE', `The application does not become idle: ${problem}`);
  }

  /** Resolves to nothing once `condition` holds, or else to what the application is doing. Work may outlast `timeout`. */
  async until(condition: () => boolean, timeout: number = this.timeout): Promise<string | undefined> {
    const start = performance.now();
    const { isIdle, busy } = await this.watch((look) => {
      const waited = performance.now() - start;
      const isStill = look.isIdle || look.stillFor > timeout / 2;
      return (
        condition() || (waited > timeout && isStill) || waited > Math.max(timeout, this.timeout) * TIMEOUTS_WHILE_MOVING
      );
    });
    if (condition()) return undefined;
    return isIdle ? 'The application is idle.' : `The application is still busy.${this.describe(busy)}`;
  }

  close(): void {
    this.isClosed = true;
  }

  /**
   * Acks and frames wait in the client and in the broker for the end of a turn, and no longer. So two quiet readings
   * with a whole turn between them, and the same count of bytes, leave no place for a message to hide.
   */
  private async watch(isDone: (look: Look) => boolean): Promise<Look> {
    let last: Reading | undefined;
    let movedAt = performance.now();
    for (let stillLooks = 0; ; ) {
      await (stillLooks > EAGER_LOOKS ? sleep(1).then(() => nextTurn()) : nextTurn());
      if (this.isClosed) throw new RabbitTestError('TEST_CLOSED', 'The test has been closed. Is an await missing?');
      const reading = await this.read();
      const hasMoved = reading.progress !== last?.progress;
      if (hasMoved) movedAt = performance.now();
      stillLooks = hasMoved ? 0 : stillLooks + 1;
      const isIdle = !hasMoved && reading.busy.length === 0 && last?.busy.length === 0;
      // One long pause of the process is no proof that the application is stuck.
      const look = { ...reading, isIdle, stillFor: stillLooks > EAGER_LOOKS ? performance.now() - movedAt : 0 };
      if (isDone(look)) return look;
      // A handler may be waiting for its batch to go out, and the clock does not move while a handler runs.
      if (stillLooks >= EAGER_LOOKS && this.connections.some((watched) => watched.hasActiveListeners)) {
        for (const watched of this.connections) watched.flushBatches();
      }
      last = reading;
    }
  }

  private async read(): Promise<Reading> {
    const { connections, timeline, journal } = this;
    const broker = await this.testBroker.read(connections);
    const areHung = this.areCallsHung();
    const running = areHung ? [] : journal.running;
    const busy = [...running, ...connections.flatMap((watched) => watched.busy(areHung)), ...broker.busy];
    busy.push(...this.database.busy(areHung));
    if (timeline.nextDue <= timeline.now) busy.push('a deadline is due');
    return { busy, progress: broker.progress + journal.changes + this.database.progress };
  }

  /** Whether all work is calls that only their timeouts will end, which needs the clock to move. */
  private areCallsHung(): boolean {
    const { connections, journal } = this;
    const timed = connections.reduce((sum, { timedCalls }) => sum + timedCalls, 0);
    if (timed === 0 || timed < connections.reduce((sum, { inHand }) => sum + inHand, 0)) return false;
    return performance.now() - journal.lastCallAt > Math.min(HUNG_AFTER, this.timeout / 2);
  }

  private describe(busy: readonly string[]): string {
    const isBlocked = this.connections.some((watched) => watched.isBlocked);
    const hint = isBlocked ? '\nPublishers are blocked, so a handler that sends cannot finish.' : '';
    return listed(busy) + hint;
  }
}
