import type { TestBroker } from './test-broker.js';
import type { WatchedConnection } from './watched-connection.js';

const ALARM = 'test';

/** Things that go wrong with a broker, on demand. They hit every connection of the test. */
export class Faults {
  private readonly testBroker: TestBroker;
  private readonly connections: readonly WatchedConnection[];
  private nacksLeft = 0;
  /** For each ack that is to be lost, the queue that it must be for, if any. */
  private readonly acksToLose: (string | undefined)[] = [];
  private isBlocking = false;

  constructor(testBroker: TestBroker, connections: readonly WatchedConnection[]) {
    this.testBroker = testBroker;
    this.connections = connections;
  }

  /** Cuts the connections, as a network failure would. The application reconnects, and `idle` waits for that. */
  dropConnections(): Promise<void> {
    return this.testBroker.dropConnections(this.connections);
  }

  /** The broker drops and nacks the next publish, whoever makes it. Each call adds one. */
  nackNextPublish(): void {
    for (const model of this.testBroker.models('nackNextPublish')) model.refusePublish = this.refusePublish;
    this.nacksLeft++;
  }

  /** Raises an alarm, as a full disk would. Sends wait until `unblockPublishers`. */
  blockPublishers(reason: string = 'blocked by the test'): void {
    for (const model of this.testBroker.models('blockPublishers')) model.setAlarm(ALARM, reason);
    this.isBlocking = true;
  }

  unblockPublishers(): void {
    if (!this.isBlocking) return;
    for (const model of this.testBroker.models('unblockPublishers')) model.setAlarm(ALARM, undefined);
    this.isBlocking = false;
  }

  /** The broker loses the next ack, on `queue` or on any, and so delivers that message again. Each call adds one. */
  redeliverNext(queue?: string): void {
    for (const model of this.testBroker.models('redeliverNext')) model.loseAck = this.loseAck;
    this.acksToLose.push(queue);
  }

  private readonly refusePublish = (): boolean => this.nacksLeft > 0 && this.nacksLeft-- > 0;

  private readonly loseAck = (queue: string): boolean => {
    const index = this.acksToLose.findIndex((wanted) => (wanted ?? queue) === queue);
    if (index >= 0) this.acksToLose.splice(index, 1);
    return index >= 0;
  };
}
