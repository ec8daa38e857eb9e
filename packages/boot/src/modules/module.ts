import type { Broker } from '#broker';
import type { Declarable, ListenerEndpoint } from '#client';
import type { BuiltIn } from '#context';
import type { Blueprint } from '../blueprint.js';
import type { SharedListenerOptions } from '../listeners/defaults.js';
import type { Health } from '../operations/health.js';
import type { RabbitOptions } from '../options.js';
import type { RabbitConnection } from '../rabbit-connection.js';
import type { Settings } from '../settings/index.js';
import type { Logger } from '../tokens.js';

/** What the application offers to its modules. */
export interface ModuleHost {
  readonly settings: Settings;
  readonly logger: Logger;
  /** Closes the application. A hook must not await this, since it would wait for itself. */
  close(): Promise<void>;
}

/** What a connection is about to be made from. */
export interface ConnectionSetup {
  readonly name: string;
  readonly options: RabbitOptions;
  /** The broker in this process that the options lead to. */
  readonly broker?: Broker;
}

/**
 * A feature that joins an application. The hooks run in the order in which they stand here. Each runs for the modules
 * in the order of their listing, except `stop` and `close`, which run in reverse. The commands that describe an
 * application use only `beans` and `topology`, so making a module must open nothing.
 */
export interface Module {
  /** How log lines speak of it. */
  readonly name: string;
  /** Beans that components can inject. Those that do start after `connected`. */
  readonly beans?: readonly BuiltIn[];
  /** Declared on the connection before any bean can send. */
  topology?(connection: string): readonly Declarable[];
  /** The settings are read, and no bean is made yet. */
  inspect?(blueprint: Blueprint): void;
  /** Changes a connection's options, after the settings and before any bean is made or the logger is chosen. */
  configure?(options: RabbitOptions, connection: string): RabbitOptions | Promise<RabbitOptions>;
  /** Opens what a connection needs, and leads it there. */
  beforeConnect?(setup: ConnectionSetup, host: ModuleHost): ConnectionSetup | Promise<ConnectionSetup>;
  /** Every connection is open, and no bean has used one. The topology is not yet declared. */
  connected?(connections: readonly RabbitConnection[], host: ModuleHost): void | Promise<void>;
  /** Listeners of its own, which start, stop and show in health with the application's. */
  endpoints?(connection: string): readonly ListenerEndpoint[];
  /** For every listener of the connection, where its own options, `rabbitmq.listener` and the beans say nothing. */
  listenerDefaults?(connection: string): SharedListenerOptions;
  /** The beans have started and the topology is declared. The listeners start next. */
  start?(host: ModuleHost): void | Promise<void>;
  /** What it adds to the application's health. It does no I/O. */
  health?(): Pick<Health, 'database'>;
  /** The listeners and beans have stopped, and sending still works. Called if start-up came past `start`. */
  stop?(): void | Promise<void>;
  /** The connections are closed. Always called, however early start-up failed. */
  close?(): void | Promise<void>;
}
