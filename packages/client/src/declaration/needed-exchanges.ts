import type { Connection } from '../connection/connection.js';
import type { Link } from '../connection/link.js';
import { hasCode } from '../errors.js';
import type { Eventually } from '../support/async.js';
import { type Exchange, TopicExchange } from '../topology/exchange.js';
import type { TopologyRegistry } from './registry.js';

/** Declares a contract's exchange before the first send to it, since its sender may start before any listener. */
export class NeededExchanges {
  /** Those that are not ours to declare again, with the connection on which they were found. */
  private readonly found = new Map<string, Connection>();
  private readonly underWay = new Map<string, Promise<void>>();

  constructor(
    private readonly link: Link,
    private readonly registry: TopologyRegistry,
    private readonly declare: (exchanges: readonly Exchange[]) => Promise<void>,
  ) {}

  ensure(exchange: string | Exchange): Eventually<void> {
    const name = typeof exchange === 'string' ? exchange : exchange.name;
    if (name === '' || this.registry.hasExchange(name) || this.isFound(name)) return;
    const providing = this.underWay.get(name) ?? this.provide(exchange, name).finally(() => this.underWay.delete(name));
    this.underWay.set(name, providing);
    return providing;
  }

  /** While the broker is away, sends wait for it in the usual way. */
  private isFound(name: string): boolean {
    const foundOn = this.found.get(name);
    return foundOn !== undefined && foundOn === (this.link.current ?? foundOn);
  }

  private provide(exchange: string | Exchange, name: string): Promise<void> {
    return this.link.run(async (connection) => {
      try {
        if (typeof exchange !== 'string') return await this.declare([exchange]);
        // A name alone takes the exchange as its owner has declared it.
        if (!(await exists(connection, name))) return await this.declare([new TopicExchange(name)]);
      } catch (error) {
        // A user that may only write can still send, and the send shows whether the exchange is there.
        if (!hasCode(error, 'ACCESS_REFUSED')) throw error;
      }
      this.found.set(name, connection);
    });
  }
}

function exists({ pool }: Connection, name: string): Promise<boolean> {
  return pool
    .use((channel) => channel.checkExchange(name))
    .then(
      () => true,
      (error: unknown) => (hasCode(error, 'NOT_FOUND') ? false : Promise.reject(error)),
    );
}
