import type { BrokerModel } from '#broker';
import type { WatchedConnection } from './watched-connection.js';

/** What one look at a part of the system found. */
export interface Reading {
  /** What is still going on, in words. */
  readonly busy: string[];
  /** A count that changes whenever something has moved. */
  readonly progress: number;
}

/** Where a test's messages go: private brokers, or a RabbitMQ. */
export interface TestBroker {
  readonly followsClock: boolean;
  /** Connections that give the same `address` share a broker. */
  urlFor(address: string): Promise<string>;
  /** The brokers' insides. `purpose` is for the error where there is no way in. */
  models(purpose: string): BrokerModel[];
  read(connections: readonly WatchedConnection[]): Reading | Promise<Reading>;
  /** Throws if the clock cannot be moved that far. */
  checkAdvance(milliseconds: number): void;
  /** Lets the time go by, for a broker that does not follow the test's clock. */
  pass(milliseconds: number): Promise<void>;
  dropConnections(connections: readonly WatchedConnection[]): Promise<void>;
  close(): Promise<void>;
}
