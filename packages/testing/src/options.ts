import type { ApplicationOptions } from '#boot';
import type { BrokerOptions } from '#broker';
import type { Instances } from '#context';

export interface RabbitTestOptions extends ApplicationOptions {
  /** Objects that take the place of beans, as in `[[Mailer, { send: vi.fn() }]]`. Default: none. */
  stubs?: Instances;
  /** Runs the test on the RabbitMQ at this URL. Nothing else can make it leave its private broker. Default: none. */
  url?: string;
  /** Runs the test on the PostgreSQL at this URL, in a schema that is dropped afterwards. Default: none, and so PGlite. */
  databaseUrl?: string;
  /** Options for the private broker, such as `delayedExchange: false` or `definitions`. Default: none. */
  broker?: Omit<BrokerOptions, 'port' | 'host' | 'dataDir' | 'clock'>;
  /**
   * Real milliseconds after which a wait fails. While messages keep moving, it goes on for ten times that.
   * Default: 4000, which is within most runners' own limit.
   */
  timeout?: number;
}

export const DEFAULT_TIMEOUT = 4000;
