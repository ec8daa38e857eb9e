// Nest's objects are known by their shapes, so that the kit loads without Nest.
import { LAUNCH_ADAPTER, type LaunchAdapter, type LaunchOptions, type RabbitApplication } from '#boot';
import { ignore, invalidOption } from '#client';
import { type Launched, leadTo, type TestEnvironment } from './launch.js';

/** A testing module, or an application that was made from one. */
export interface NestApp {
  init(): Promise<unknown>;
  close(): Promise<void>;
}

/** What `Test.createTestingModule` returns. */
export interface NestBuilder<Module extends NestApp = NestApp> {
  overrideProvider(token: unknown): { useValue(value: unknown): unknown };
  compile(): Promise<Module>;
}

const NESTS_OWN = ['components', 'scan', 'instances', 'container', 'stubs'] as const;

/** A builder keeps its providers, and would give the next test those of a closed application. */
const used = new WeakSet<NestBuilder>();

/** Compiles and starts a Nest application. What `overrides` sets takes the place of the module's own options. */
export async function launchNestOn<Module extends NestApp>(
  environment: TestEnvironment,
  overrides: LaunchOptions,
  builder: NestBuilder<Module>,
  createApp: (module: Module) => NestApp | Promise<NestApp>,
): Promise<Launched & { nest: NestApp }> {
  refuseMistakes(overrides, builder);
  used.add(builder);
  let connections: Launched['connections'] = [];
  let app: RabbitApplication | undefined;
  const adapter: LaunchAdapter = {
    adapt(options: LaunchOptions): ReturnType<LaunchAdapter['adapt']> {
      const led = leadTo(environment, { ...options, ...overrides });
      connections = led.connections;
      return led;
    },
    follow(application: RabbitApplication): void {
      app = application;
    },
  };
  builder.overrideProvider(LAUNCH_ADAPTER).useValue(adapter);
  const nest = await createApp(await builder.compile());
  // Nest skips the remaining hooks when one has failed.
  const close = (): Promise<void> => nest.close().finally(() => app?.close());
  try {
    await nest.init();
    if (!app) throw invalidOption('The Nest module does not import SpringhareModule. Add SpringhareModule.forRoot().');
    return { app, connections, nest, close };
  } catch (error) {
    await close().catch(ignore);
    throw error;
  }
}

function refuseMistakes(overrides: LaunchOptions, builder: NestBuilder): void {
  if (typeof builder.compile !== 'function')
    throw invalidOption('nest takes what Test.createTestingModule returns. Leave compile() to the test kit.');
  if (used.has(builder))
    throw invalidOption(
      'Each test needs a testing module of its own. Give rabbitTest a function that returns the options.',
    );
  const stray = NESTS_OWN.find((name) => name in overrides);
  if (stray) throw invalidOption(`${stray} cannot be used with nest. Use Nest's providers and overrideProvider.`);
}
