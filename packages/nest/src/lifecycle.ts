import { AsyncLocalStorage } from 'node:async_hooks';
import type { OnApplicationBootstrap, OnApplicationShutdown, OnModuleDestroy, OnModuleInit } from '@nestjs/common';
import { AmqpError, InvalidSettingError, Launch, type LaunchAdapter, type RabbitApplication } from '#boot';
import { ignore } from '#client';
import type { Class } from '#context';
import { NestContainer } from './nest-container.js';
import { areAllMade, type NestParts, providersAndControllers } from './nest-parts.js';
import type { SpringhareOptions } from './options.js';
import { injectables } from './tokens.js';

/** Nest 12 works out a priority of its own later, which beats the distance. */
const HIGHEST: PropertyDescriptor = { get: () => Number.POSITIVE_INFINITY, set: ignore };

/** Holds `ListenerHooks`, which need another place in the order of hooks than the rest. */
export class SpringhareListenersModule {}

/** Connects before every other provider's `onModuleInit`, and disconnects after every other's shutdown hooks. */
export class Lifecycle implements OnModuleInit, OnApplicationShutdown {
  launch: Launch | undefined;
  private preparing: Promise<void> | undefined;
  private isPrepared = false;
  /** Marks the hooks and bean methods that the start itself waits for. */
  private readonly withinStart = new AsyncLocalStorage<true>();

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
      if (module === homes[0]) Object.defineProperties(module, { distance: HIGHEST, hooksPriority: HIGHEST });
      if (module.metatype === SpringhareListenersModule) module.distance = -1;
    }
  }

  /** `wanted` is what it is needed for. */
  application(wanted: Class): RabbitApplication {
    if (this.launch) return this.launch.application;
    throw new AmqpError(
      'NOT_STARTED',
      `The ${wanted.name} was used before Nest had initialised its modules. Use it in onModuleInit or later, and not ` +
        'in a constructor or a factory.',
    );
  }

  /**
   * The handlers of Nest's own transports may run before `onModuleInit`, and would lose their messages by failing. A
   * factory must still fail, since the start needs its result.
   */
  startEarly(): Promise<void> | undefined {
    if (this.isPrepared || this.withinStart.getStore()) return undefined;
    return this.preparing ?? (areAllMade(this.nest.modules) ? this.onModuleInit() : undefined);
  }

  onModuleInit(): Promise<void> {
    this.preparing ??= this.withinStart
      .run(true, () => this.prepare())
      .then(() => {
        this.isPrepared = true;
      })
      .finally(() => this.withinStart.disable());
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
