import type { Container } from 'inversify';
import type { BrokerOptions } from '#broker';
import type { ClientOptions } from '#client';
import type { Instances } from '#context';
import type { DatabaseOptions } from './database/options.js';
import type { DatabaseStandIn } from './modules/database.js';
import type { OuterContainer } from './outer-container.js';
import type { Scan } from './scan.js';
import type { SettingsOptions } from './settings/properties.js';

export interface RabbitOptions extends ClientOptions {
  /**
   * Starts the bundled broker in this process, if no address is set here, in the environment or in a file. An object
   * goes to `Broker.start`. Without a `dataDir` it is refused under `NODE_ENV=production`. Default: false.
   */
  embedded?: boolean | BrokerOptions;
}

export interface ApplicationOptions {
  /** Classes to make one instance of, and ready-made objects. Default: none. */
  components?: readonly object[];
  /** Globs of modules whose exported, decorated classes are components too. Default: none. */
  scan?: Scan;
  /** Ready-made beans under tokens of your choice, as in `[[Database, database]]`. Default: none. */
  instances?: Instances;
  /** An inversify container whose bindings the components can inject, and the other way round. Default: none. */
  container?: Container;
  /**
   * The default connection. What is not set here comes from the environment, then from the settings files. Default:
   * `localhost:5672`, as `guest`.
   */
  rabbitmq?: RabbitOptions;
  /** Further connections, by name. Default: none. */
  connections?: Readonly<Record<string, RabbitOptions>>;
  /**
   * PostgreSQL, for the outbox, the inbox, schedules and sagas. `true` takes its address from `DATABASE_URL` or the
   * settings files. Default: none.
   */
  database?: boolean | DatabaseOptions;
  /** Settings that beat the environment and the files, nested or with dotted keys. Default: none. */
  properties?: object;
  /**
   * Where settings are read. `false` reads neither the environment nor a file. Default: the environment, and the files
   * in the working directory.
   */
  settings?: SettingsOptions | false;
  /** Whether SIGTERM and SIGINT close the application and then end the process. Default: true. */
  shutdownHooks?: boolean;
  /** OpenTelemetry spans and metrics. Default: on if an SDK is registered when `run` is called. */
  telemetry?: boolean;
}

/** For the test kit and the Nest module. */
export interface LaunchOptions extends ApplicationOptions {
  /** Objects that take the place of beans, or stand for beans that are not listed. */
  stubs?: Instances;
  databaseStandIn?: DatabaseStandIn;
  outer?: OuterContainer;
}

export const APPLICATION_OPTIONS = Object.keys({
  components: 0,
  scan: 0,
  instances: 0,
  container: 0,
  rabbitmq: 0,
  connections: 0,
  database: 0,
  properties: 0,
  settings: 0,
  shutdownHooks: 0,
  telemetry: 0,
} satisfies Record<keyof ApplicationOptions, 0>);

export const DEFAULT_CONNECTION = 'default';
