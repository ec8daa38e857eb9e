import type { OnApplicationBootstrap, OnApplicationShutdown, OnModuleDestroy, OnModuleInit } from '@nestjs/common';
import { AmqpError, InvalidSettingError, Launch, type LaunchAdapter, type RabbitApplication } from '#boot';
import type { Class } from '#context';
import { NestContainer } from './nest-container.js';
import { type NestParts, providersAndControllers } from './nest-parts.js';
import type { SpringhareOptions } from './options.js';
import { injectables } from './tokens.js';

/** Holds `ListenerHooks`, which need another place in the order of hooks than the rest. */
export class SpringhareListenersModule {}

/** Connects before every other provider's `onModuleInit`, and disconnects after every other's shutdown hooks. */
export class Lifecycle implements OnModuleInit, OnApplicationShutdown {
  launch: Launch | undefined;
  private preparing: Promise<void> | undefined;

  constructor(
    private readonly options: SpringhareOptions,
    private readonly adapter: LaunchAdapter,
    private readonly nest: NestParts,
  ) {
    const homes = [...nest.modules.values()].filter((module) => module.hasProvider(Lifecycle));
    if (homes.length > 1)
      throw new InvalidSettingError(
        'SpringhareModule.forRoot is imported more than once, which would run each listener twice. Import it in the ' +
          'root module alone: all modules can use it. For a second broker, use the option connections.',
      );
    // Nest runs the start hooks of the modules that are furthest from the root first, and their stop hooks last.
    for (const module of nest.modules.values()) {
      if (module === homes[0]) module.distance = Number.POSITIVE_INFINITY;
      if (module.metatype === SpringhareListenersModule) module.distance = -1;
    }
  }

  /** `wanted` is what it is needed for. */
  application(wanted: Class): RabbitApplication {
    if (this.launch) return this.launch.application;
    throw new AmqpError(
      'NOT_STARTED',
      `The ${wanted.name} was used before Nest had initialised its modules. Use it in onModuleInit or later, and not ` +
        'in a constructor or a factory. In a test, call init() after compile().',
    );
  }

  onModuleInit(): Promise<void> {
    this.preparing ??= this.prepare();
    return this.preparing;
  }

  async onApplicationShutdown(): Promise<void> {
    await this.launch?.application.close();
  }

  private async prepare(): Promise<void> {
    const outer = new NestContainer(this.nest);
    const given = { ...this.options, instances: outer.beans, outer, shutdownHooks: false };
    const { options, modules } = this.adapter.adapt(given);
    this.launch = new Launch(options, [...modules, { name: 'Nest', start: () => this.checkInjections() }]);
    this.adapter.follow?.(this.launch.application);
    await this.launch.prepare();
  }

  /** A missing database or a misspelt connection must show now, and not at its first use. */
  private checkInjections(): void {
    const { application } = this.launch as Launch;
    for (const wrapper of providersAndControllers(this.nest.modules)) {
      const properties = (wrapper.getPropertiesMetadata() ?? []).map((property) => property.wrapper);
      for (const injected of [...(wrapper.getCtorMetadata() ?? []), ...properties])
        if (injected?.host?.hasProvider(Lifecycle) && injected.inject?.includes(Lifecycle))
          injectables.get(injected.token)?.find(application);
    }
  }
}

/** Starts the listeners after every other provider's start hooks, and stops them before any is destroyed. */
export class ListenerHooks implements OnApplicationBootstrap, OnModuleDestroy {
  constructor(private readonly lifecycle: Lifecycle) {}

  async onApplicationBootstrap(): Promise<void> {
    await this.lifecycle.launch?.startListeners();
  }

  async onModuleDestroy(): Promise<void> {
    await this.lifecycle.launch?.stopListeners();
  }
}
