import type { DynamicModule, FactoryProvider, ModuleMetadata, Provider } from '@nestjs/common';
import { ApplicationConfig, ModuleRef, ModulesContainer } from '@nestjs/core';
import { LAUNCH_ADAPTER, type LaunchAdapter, type LaunchOptions, RabbitApplication } from '#boot';
import { RabbitHealthIndicator } from './health-indicator.js';
import { Lifecycle, ListenerHooks, SpringhareListenersModule } from './lifecycle.js';
import { checkOptions, type SpringhareOptions } from './options.js';
import { standIn } from './stand-in.js';
import { ASYNCHRONOUS, injectables } from './tokens.js';

export interface SpringhareAsyncOptions extends Pick<ModuleMetadata, 'imports'>, Pick<FactoryProvider, 'inject'> {
  /** Returns the options. It is called with the providers that `inject` lists, and may be async. */
  // biome-ignore lint/suspicious/noExplicitAny: `inject` decides the parameters, as in Nest's own modules.
  useFactory: (...injected: any[]) => SpringhareOptions | Promise<SpringhareOptions>;
}

const OPTIONS = Symbol('the options of SpringhareModule');

const UNCHANGED: LaunchAdapter = { adapt: (options: LaunchOptions) => ({ options, modules: [] }) };

const LISTENERS: DynamicModule = {
  module: SpringhareListenersModule,
  providers: [{ provide: ListenerHooks, inject: [Lifecycle], useFactory: (all: Lifecycle) => new ListenerHooks(all) }],
};

/**
 * Runs the listeners and declares the topology of Nest's providers and controllers, and lets all of them inject the
 * template. Import it once, in the root module.
 * @example @Module({ imports: [SpringhareModule.forRoot({ rabbitmq: { url } })], providers: [Checkout, Billing] })
 */
// biome-ignore lint/complexity/noStaticOnlyClass: Nest knows a module by its class.
export class SpringhareModule {
  static forRoot(options: SpringhareOptions = {}): DynamicModule {
    return SpringhareModule.forRootAsync({ useFactory: () => options });
  }

  /** Takes the options from other providers, such as a `ConfigService`. */
  static forRootAsync({ imports = [], inject, useFactory }: SpringhareAsyncOptions): DynamicModule {
    return {
      module: SpringhareModule,
      global: true,
      imports: [...imports, LISTENERS],
      // Nest reads these once all classes are loaded, and so after every @InjectRabbit has named its connection.
      get providers(): Provider[] {
        return [{ provide: OPTIONS, inject, useFactory }, ...ownProviders(), ...standIns()];
      },
      get exports(): DynamicModule['exports'] {
        return [Lifecycle, RabbitHealthIndicator, ...injectables.keys()];
      },
    };
  }
}

function ownProviders(): Provider[] {
  return [
    { provide: LAUNCH_ADAPTER, useValue: UNCHANGED },
    {
      provide: Lifecycle,
      inject: [OPTIONS, LAUNCH_ADAPTER, ModulesContainer, ModuleRef, ApplicationConfig],
      useFactory: (
        options: unknown,
        adapter: LaunchAdapter,
        modules: ModulesContainer,
        moduleRef: ModuleRef,
        config: ApplicationConfig,
      ): Lifecycle => new Lifecycle(checkOptions(options), adapter, { modules, moduleRef, config }),
    },
    {
      provide: RabbitHealthIndicator,
      inject: [RabbitApplication],
      useFactory: (app: RabbitApplication): RabbitHealthIndicator => new RabbitHealthIndicator(app),
    },
  ];
}

function standIns(): Provider[] {
  return [...injectables].map(([provide, { type, fields, find }]) => ({
    provide,
    inject: [Lifecycle],
    useFactory: (lifecycle: Lifecycle): object =>
      standIn(type, {
        fields,
        find: () => find(lifecycle.application(type)),
        wait: ASYNCHRONOUS.includes(type) ? () => lifecycle.startEarly() : () => undefined,
      }),
  }));
}
