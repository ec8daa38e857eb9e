import type { ApplicationOptions } from '#boot';
import type { BrokerOptions } from '#broker';
import type { Instances } from '#context';
import type { NestApp, NestBuilder } from './nest.js';

export interface RabbitTestOptions<Module extends NestApp = NestApp, App extends NestApp = Module>
  extends ApplicationOptions {
  /** Runs a Nest application, in place of `components`: what `Test.createTestingModule` returns. Default: none. */
  nest?: NestBuilder<Module>;
  /** Makes the Nest application, as in `(module) => module.createNestApplication()`. Default: the testing module itself. */
  createNestApp?(module: Module): App | Promise<App>;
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
