import {
  type ApplicationOptions,
  type LaunchAdapter,
  type LaunchOptions,
  launch,
  type Module,
  type RabbitApplication,
  type RabbitConnection,
  type RabbitOptions,
} from '#boot';
import { CLIENT_SCHEMA } from '#client';
import type { Journal } from './journal.js';
import type { TestBroker } from './test-broker.js';
import type { Timeline } from './timeline.js';
import { WatchedConnection } from './watched-connection.js';

/** In place of what the settings say of another broker. Since the code wins, their placeholders are not even read. */
const LOGIN = { username: 'guest', password: 'guest', virtualHost: '/' };
const NO_ADDRESS = { addresses: undefined, host: undefined, port: undefined, tls: undefined, authMechanism: undefined };

/** These follow real time, which a test should not have to wait for. */
const RECONNECT = { initialInterval: 1, multiplier: 2, maxInterval: 100 };
const SHUTDOWN_TIMEOUT = 1000;

export interface TestEnvironment {
  readonly testBroker: TestBroker;
  readonly timeline: Timeline;
  readonly journal: Journal;
  /** Whether the broker starts empty, so that the application has to declare whatever its settings say. */
  readonly isEmpty: boolean;
}

export interface Launched {
  readonly app: RabbitApplication;
  readonly connections: readonly WatchedConnection[];
  close(): Promise<void>;
}

/** Runs the application with every connection led to the environment's broker. */
export async function launchOn(environment: TestEnvironment, given: LaunchOptions): Promise<Launched> {
  const { options, modules, connections } = leadTo(environment, given);
  const app = await launch(options, modules);
  return { app, connections, close: () => app.close() };
}

/** What to launch in place of `options`. `connections` fills as the application connects. */
export function leadTo(
  environment: TestEnvironment,
  options: LaunchOptions,
): ReturnType<LaunchAdapter['adapt']> & Pick<Launched, 'connections'> {
  const { testBroker, timeline, journal } = environment;
  const followed: WatchedConnection[] = [];

  const configure = async (merged: RabbitOptions, name: string): Promise<RabbitOptions> => {
    const code = options.connections?.[name] ?? options.rabbitmq ?? {};
    const delayPrefix = merged.delayPrefix ?? (CLIENT_SCHEMA.delayPrefix.defaultValue as string);
    return {
      ...merged,
      ...LOGIN,
      ...NO_ADDRESS,
      url: await testBroker.urlFor(addressOf(code) ?? name),
      embedded: false,
      declare: environment.isEmpty || merged.declare,
      clock: { ...timeline.clock, movesBroker: testBroker.followsClock },
      interceptors: [journal.interceptor(name, delayPrefix), ...(merged.interceptors ?? [])],
      listener: { ...merged.listener, stages: [journal.stage, ...(merged.listener?.stages ?? [])] },
      reconnect: code.reconnect ?? RECONNECT,
      shutdownTimeout: code.shutdownTimeout ?? SHUTDOWN_TIMEOUT,
      logLevel: code.logLevel ?? 'silent',
    };
  };

  const connected = (connections: readonly RabbitConnection[]): void => {
    followed.push(...connections.map((connection) => new WatchedConnection(connection)));
    for (const connection of connections) journal.follow(connection);
  };

  const kit: Module = { name: 'the test kit', configure, connected };
  return {
    options: { shutdownHooks: false, ...options, ...withoutAddresses(options) },
    modules: [kit],
    connections: followed,
  };
}

function addressOf({ url, addresses, host, port, virtualHost }: RabbitOptions): string | undefined {
  return url || addresses || host ? JSON.stringify([url, addresses, host, port, virtualHost]) : undefined;
}

/** The URL is a stand-in that `configure` replaces. */
function withoutAddresses({ rabbitmq, connections = {} }: ApplicationOptions): ApplicationOptions {
  const mask = (given?: RabbitOptions): RabbitOptions => ({
    ...given,
    ...LOGIN,
    ...NO_ADDRESS,
    url: 'amqp://test.invalid',
  });
  const named = Object.entries(connections).map(([name, given]) => [name, mask(given)]);
  return {
    rabbitmq: rabbitmq || named.length === 0 ? mask(rabbitmq) : undefined,
    connections: Object.fromEntries(named),
  };
}
