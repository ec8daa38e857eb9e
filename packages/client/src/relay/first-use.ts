import type { Connection } from '../connection/connection.js';
import type { Link } from '../connection/link.js';
import { exists } from '../delay/own-declarations.js';
import { hasCode } from '../errors.js';
import { ignore } from '../support/async.js';
import { backoffInterval } from '../support/time.js';

const LOOKS = { initialInterval: 500, multiplier: 1.5, maxInterval: 60_000 };

/** Finds out when anybody has begun to delay under the prefix, which an exchange that has a binding shows. */
export class FirstUse {
  private timer: NodeJS.Timeout | undefined;
  private looks = 0;
  private isOver = false;

  constructor(
    private readonly sign: string,
    private readonly link: Link,
    private readonly onFound: () => void,
  ) {}

  /** If it has not happened, this goes on looking, and calls `onFound` when it has. */
  async hasHappened(connection: Connection): Promise<boolean> {
    clearTimeout(this.timer);
    try {
      // RabbitMQ logs an error for a look at a missing exchange, and none for this, which deletes nothing either way.
      await connection.pool.use((channel) => channel.deleteExchange(this.sign, { ifUnused: true }));
    } catch (error) {
      return hasCode(error, 'PRECONDITION_FAILED') || exists(connection, 'exchange', this.sign);
    }
    clearTimeout(this.timer);
    if (!this.isOver) this.timer = setTimeout(this.lookAgain, backoffInterval(LOOKS, ++this.looks)).unref();
    return false;
  }

  stop(): void {
    this.isOver = true;
    clearTimeout(this.timer);
  }

  /** A new connection starts a new search. */
  private readonly lookAgain = (): void => {
    const { current } = this.link;
    if (current) this.hasHappened(current).then((has) => has && this.onFound(), ignore);
  };
}
