import { CLIENT_SCHEMA, consoleLogger, type ListenerContainer, type LogLevel, messageOf, within } from '#client';
import type { ApplicationContext, BuiltIn } from '#context';
import { Blueprint } from './blueprint.js';
import { connectionBeans, noSuchConnection, refuseOwnConnectionFactory } from './built-ins.js';
import { InvalidListenerError } from './errors.js';
import { declaresInterceptor, mayBeNeededToConnect } from './extensions.js';
import { ListenerRegistry } from './listeners/registry.js';
import { ManagedConnection } from './managed-connection.js';
import type { ConnectionSetup, Module, ModuleHost } from './modules/module.js';
import { type ApplicationState, type Health, healthOf } from './operations/health.js';
import type { LaunchOptions, RabbitOptions } from './options.js';
import type { RabbitConnection } from './rabbit-connection.js';
import { Logger } from './tokens.js';
import { mayBeTopology } from './topology-beans.js';

/** Stop hooks get this long even when handlers have used up `shutdownTimeout`. */
const LEAST_HOOK_TIME = 1000;

const DEFAULT_TIMEOUT = CLIENT_SCHEMA.shutdownTimeout.defaultValue as number;

/** Starts an application's beans, connections, modules and listeners in order, and stops them in reverse. */
export class Runtime {
  state: ApplicationState = 'starting';
  private readonly containers = new Map<string, ListenerContainer>();
  readonly listeners = new ListenerRegistry(this.containers);
  private readonly opened = new Map<string, ManagedConnection>();
  private readonly startedModules: Module[] = [];
  private blueprint: Blueprint | undefined;
  private logger: Logger = consoleLogger();
  /** Set while the beans and modules start. */
  private preparing: Promise<void> | undefined;
  private closing: Promise<void> | undefined;

  constructor(
    private readonly options: LaunchOptions,
    private readonly modules: readonly Module[],
  ) {}

  get context(): ApplicationContext {
    return (this.blueprint as Blueprint).context;
  }

  get connections(): RabbitConnection[] {
    return [...this.opened.values()].map((opened) => opened.connection);
  }

  get health(): Health {
    const ofModules = Object.assign({}, ...this.modules.map((module) => module.health?.()));
    return healthOf(this.state, this.connections, this.listeners, ofModules);
  }

  /** Without a name: the default connection, or else the first. */
  connection(name?: string): RabbitConnection {
    const connection = name === undefined ? this.connections[0] : this.opened.get(name)?.connection;
    if (connection) return connection;
    throw noSuchConnection(name ?? 'default', this.opened.keys());
  }

  /** All of start-up but the listeners' own start. */
  async prepare(application: Omit<BuiltIn, 'name'>): Promise<void> {
    this.preparing = this.startBeansAndModules(application);
    await this.preparing.finally(() => {
      this.preparing = undefined;
    });
  }

  async startListeners(): Promise<void> {
    if (this.closing) return;
    const due = [...this.listeners].filter((listener) => listener.settings.autoStartup);
    await Promise.all(due.map((listener) => listener.start()));
    if (!this.closing) this.state = 'running';
  }

  /** The first step of closing. Sending still works. */
  async stopListeners(): Promise<void> {
    if (this.state !== 'stopped') this.state = 'stopping';
    await this.listeners.stop();
  }

  close(): Promise<void> {
    this.closing ??= this.stop();
    return this.closing;
  }

  private async startBeansAndModules(application: Omit<BuiltIn, 'name'>): Promise<void> {
    const blueprint = await this.load(application);
    const { context, settings } = blueprint;
    context.verify();
    for (const module of this.modules) module.inspect?.(blueprint);
    const setups: ConnectionSetup[] = [];
    for (const [name, options] of settings.connections)
      setups.push({ name, options: await this.configure(options, name) });

    // What another container has injected cannot be seen here, so any of its objects may need a connection.
    await context.start({ builtIns: false, only: this.options.outer && mayBeNeededToConnect });
    refuseOwnConnectionFactory(context);
    const first = setups[0]?.options ?? {};
    this.logger = first.logger ?? context.getAll(Logger)[0] ?? this.defaultLogger(first.logLevel);
    for (const notice of settings.notices) this.logger.warn({}, notice);
    const host: ModuleHost = { settings, logger: this.logger, close: () => this.close() };

    for (const setup of setups) await this.open(setup, blueprint, host);
    await Promise.all(this.connections.map(({ connectionFactory }) => connectionFactory.start()));
    for (const module of this.modules) await module.connected?.(this.connections, host);

    await this.startRemainingBeans(blueprint);
    this.createListeners();
    await this.catchUp(blueprint, true);
    for (const module of this.modules) {
      if (this.closing) return;
      await module.start?.(host);
      this.startedModules.push(module);
    }
  }

  private async load(application: Omit<BuiltIn, 'name'>): Promise<Blueprint> {
    this.blueprint = await Blueprint.load(
      this.options,
      this.modules,
      (names) => [
        ...connectionBeans(names, (name) => this.connection(name)),
        { name: 'rabbitApplication', ...application },
        { name: 'listenerRegistry', type: ListenerRegistry, create: () => this.listeners },
        { name: 'logger', type: Logger, create: () => this.logger },
      ],
      (site, err) => this.logFailure(site, err),
    );
    return this.blueprint;
  }

  private defaultLogger(level: LogLevel | undefined): Logger {
    return this.options.outer?.logger(level) ?? consoleLogger(level);
  }

  private async configure(given: RabbitOptions, connection: string): Promise<RabbitOptions> {
    let options = given;
    for (const module of this.modules) options = (await module.configure?.(options, connection)) ?? options;
    return options;
  }

  private async open({ name, options }: ConnectionSetup, blueprint: Blueprint, host: ModuleHost): Promise<void> {
    const logger =
      options.logger ?? (this.opened.size > 0 && options.logLevel ? this.defaultLogger(options.logLevel) : this.logger);
    let setup: ConnectionSetup = { name, options: { ...options, logger } };
    for (const module of this.modules) setup = (await module.beforeConnect?.(setup, host)) ?? setup;
    this.opened.set(name, new ManagedConnection(setup, blueprint));
  }

  private async startRemainingBeans(blueprint: Blueprint): Promise<void> {
    const { context } = blueprint;
    // Whatever a hook sends must find its queues and pass the interceptors, so those come first.
    await context.start({
      only: (bean) => mayBeTopology(bean) || declaresInterceptor(bean),
      beforeUserCode: () => this.catchUp(blueprint, false),
    });
    blueprint.collectListeners((bean) => bean.source.kind !== 'method' || context.started.has(bean));
    await context.start({ beforeUserCode: () => this.catchUp(blueprint, true) });
    blueprint.collectListeners();
  }

  /** Hands each connection the interceptors and the topology among the beans that have started so far. */
  private async catchUp(blueprint: Blueprint, isComplete: boolean): Promise<void> {
    blueprint.collectTopology();
    for (const opened of this.opened.values()) await opened.catchUp(isComplete);
  }

  private createListeners(): void {
    for (const [id, container] of [...this.opened.values()].flatMap((each) => each.createListeners(this.modules))) {
      if (this.containers.has(id))
        throw new InvalidListenerError(`The listener id '${id}' is one that Springhare uses. Give yours another.`);
      this.containers.set(id, container);
    }
  }

  private async stop(): Promise<void> {
    this.state = 'stopping';
    const opened = [...this.opened.values()];
    const start = performance.now();
    const timeouts = opened.map(({ settings }) => settings.shutdownTimeout);
    const left = (timeout: number): number => timeout - (performance.now() - start);
    const longest = timeouts.length > 0 ? Math.max(...timeouts) : DEFAULT_TIMEOUT;
    const hookTime = (): number => Math.max(left(longest), LEAST_HOOK_TIME);
    try {
      // A start hook may have asked to close, and the beans that start after it must stop too.
      if (this.preparing) await within(longest, this.preparing);
      await this.listeners.stop();
      if (this.blueprint && !(await within(hookTime(), this.context.close())))
        this.logger.warn({}, 'A @PreDestroy method did not finish within shutdownTimeout');
      for (const module of this.startedModules.toReversed())
        if (module.stop && !(await within(hookTime(), this.stopModule(module))))
          this.logger.warn({}, `Stopping ${module.name} did not finish within shutdownTimeout`);
      await Promise.all(
        opened.map(({ connection, settings }) => connection.connectionFactory.close(left(settings.shutdownTimeout))),
      );
    } finally {
      await this.closeModules();
    }
  }

  private async stopModule(module: Module): Promise<void> {
    try {
      await module.stop?.();
    } catch (error) {
      this.logFailure(`Stopping ${module.name}`, error);
    }
  }

  /** Closes them all, and then throws the first failure, which may mean that data did not reach the disk. */
  private async closeModules(): Promise<void> {
    const failures: unknown[] = [];
    for (const module of this.modules.toReversed()) {
      try {
        await module.close?.();
      } catch (error) {
        if (failures.push(error) > 1) this.logFailure(`Closing ${module.name}`, error);
      }
    }
    this.state = 'stopped';
    if (failures.length > 0) throw failures[0];
  }

  private logFailure(site: string, err: unknown): void {
    this.logger.error({ err }, `${site} failed: ${messageOf(err)}`);
  }
}
