import type { Broker } from '#broker';
import {
  CLIENT_SCHEMA,
  type ClientOptions,
  consoleLogger,
  Declarables,
  ListenerContainer,
  messageOf,
  within,
} from '#client';
import type { ApplicationContext, BuiltIn } from '#context';
import { Blueprint } from './blueprint.js';
import { connectionBeans, noSuchConnection, refuseOwnConnectionFactory } from './built-ins.js';
import { DeclarationOrder } from './declaration-order.js';
import { embeddedOptions, pointAt, startEmbedded } from './embedded.js';
import { declaresInterceptor, Extensions } from './extensions.js';
import { bindListeners } from './listeners/endpoints.js';
import type { ConnectionPlan } from './listeners/planner.js';
import { ListenerRegistry } from './listeners/registry.js';
import { mergeRivals } from './listeners/rivals.js';
import type { ApplicationState } from './operations/health.js';
import { stopOnSignals } from './operations/signals.js';
import type { LaunchOptions, RabbitOptions } from './options.js';
import { RabbitConnection } from './rabbit-connection.js';
import { Logger, type RabbitInterceptor } from './tokens.js';
import { mayBeTopology } from './topology-beans.js';

/** Stop hooks get this long even when handlers have used up `shutdownTimeout`. */
const LEAST_HOOK_TIME = 1000;

const DEFAULT_TIMEOUT = CLIENT_SCHEMA.shutdownTimeout.defaultValue as number;

/** Where OpenTelemetry's API keeps the registered SDK, for all copies of itself. */
const OPENTELEMETRY = Symbol.for('opentelemetry.js.api.1');

interface Opened {
  readonly connection: RabbitConnection;
  readonly plan: ConnectionPlan;
  readonly extensions: Extensions;
  readonly declarations: DeclarationOrder;
}

/** Starts an application's parts in order, and stops them in reverse. */
export class Runtime {
  state: ApplicationState = 'starting';
  private readonly containers = new Map<string, ListenerContainer>();
  readonly listeners = new ListenerRegistry(this.containers);
  private readonly opened = new Map<string, Opened>();
  private readonly brokers: Broker[] = [];
  private blueprint: Blueprint | undefined;
  private logger: Logger = consoleLogger();
  /** Set while the beans start. */
  private preparing: Promise<void> | undefined;
  private closing: Promise<void> | undefined;
  private releaseSignals: (() => void) | undefined;

  constructor(private readonly options: LaunchOptions) {}

  get context(): ApplicationContext {
    return (this.blueprint as Blueprint).context;
  }

  get connections(): RabbitConnection[] {
    return [...this.opened.values()].map((opened) => opened.connection);
  }

  /** Without a name: the default connection, or else the first. */
  connection(name?: string): RabbitConnection {
    const connection = name === undefined ? this.connections[0] : this.opened.get(name)?.connection;
    if (connection) return connection;
    throw noSuchConnection(name ?? 'default', this.opened.keys());
  }

  async start(application: Omit<BuiltIn, 'name'>): Promise<void> {
    this.preparing = this.prepare(application);
    await this.preparing.finally(() => {
      this.preparing = undefined;
    });
    if (this.closing) return;
    if (this.options.shutdownHooks ?? true) this.releaseSignals = stopOnSignals((signal) => this.closeOn(signal));
    const due = [...this.listeners].filter((listener) => listener.settings.autoStartup);
    await Promise.all(due.map((listener) => listener.start()));
    if (!this.closing) this.state = 'running';
  }

  close(): Promise<void> {
    this.closing ??= this.stop();
    return this.closing;
  }

  /** Starts the beans and the connections, and makes the listeners. */
  private async prepare(application: Omit<BuiltIn, 'name'>): Promise<void> {
    const blueprint = await Blueprint.load(
      this.options,
      (names) => [
        ...connectionBeans(names, (name) => this.connection(name)),
        { name: 'rabbitApplication', ...application },
        { name: 'listenerRegistry', type: ListenerRegistry, create: () => this.listeners },
        { name: 'logger', type: Logger, create: () => this.logger },
      ],
      (site, err) => this.logger.error({ err }, `${site} failed: ${messageOf(err)}`),
    );
    this.blueprint = blueprint;
    const { context, settings } = blueprint;
    context.verify();
    const connections = new Map<string, RabbitOptions>();
    for (const [name, options] of settings.connections)
      connections.set(name, (await this.options.adjust?.(options, name)) ?? options);

    await context.start({ builtIns: false });
    refuseOwnConnectionFactory(context);
    const [first = {}] = connections.values();
    this.logger = first.logger ?? context.getAll(Logger)[0] ?? consoleLogger(first.logLevel);
    for (const notice of settings.notices) this.logger.warn({}, notice);
    const telemetry = await this.telemetry();
    for (const [name, options] of connections) await this.open(name, options, telemetry, blueprint);
    await Promise.all(this.connections.map(({ connectionFactory }) => connectionFactory.start()));

    // Whatever a hook sends must find its queues and pass the interceptors, so those come first.
    await context.start({
      only: (bean) => mayBeTopology(bean) || declaresInterceptor(bean),
      beforeUserCode: () => this.catchUp(blueprint, false),
    });
    blueprint.collectListeners((bean) => bean.source.kind !== 'method' || context.started.has(bean));
    await context.start({ beforeUserCode: () => this.catchUp(blueprint, true) });
    blueprint.collectListeners();
    for (const opened of this.opened.values()) this.createListeners(opened);
    await this.catchUp(blueprint, true);
  }

  private async telemetry(): Promise<RabbitInterceptor[]> {
    const registered: { trace?: unknown; metrics?: unknown } | undefined = Reflect.get(globalThis, OPENTELEMETRY);
    if (!(this.options.telemetry ?? registered?.trace ?? registered?.metrics)) return [];
    const { TelemetryInterceptor } = await import('./operations/telemetry.js');
    return [new TelemetryInterceptor()];
  }

  private async open(
    name: string,
    given: RabbitOptions,
    telemetry: RabbitInterceptor[],
    blueprint: Blueprint,
  ): Promise<void> {
    const { embedded: _embedded, ...own } = given;
    const extensions = new Extensions(blueprint.context, name);
    const logger = own.logger ?? (this.opened.size > 0 && own.logLevel ? undefined : this.logger);
    const interceptors = [...telemetry, ...(own.interceptors ?? [])];
    let options: ClientOptions = { ...extensions.withConverters(own), logger, interceptors };
    const { settings = {} } = this.options;
    const embedded = embeddedOptions(given, settings ? (settings.env ?? process.env).NODE_ENV : process.env.NODE_ENV);
    const broker = embedded && (await startEmbedded(embedded, this.logger));
    if (broker) {
      this.brokers.push(broker);
      options = pointAt(broker, options, embedded);
    }
    const connection = new RabbitConnection(name, options, broker);
    const plan = blueprint.planner.plans.get(name) as ConnectionPlan;
    this.opened.set(name, { connection, plan, extensions, declarations: new DeclarationOrder(plan.declarables) });
  }

  /** Hands each connection the interceptors and the topology among the beans that have started so far. */
  private async catchUp(blueprint: Blueprint, isComplete: boolean): Promise<void> {
    blueprint.collectTopology();
    for (const { connection, extensions, declarations } of this.opened.values()) {
      const { connectionFactory } = connection;
      for (const each of extensions.newInterceptors(connectionFactory.core.interceptors))
        connectionFactory.addInterceptor(each);
      const fresh = declarations.take(isComplete);
      if (fresh.length > 0) await connection.admin.initialize([new Declarables(fresh)]);
    }
  }

  private createListeners({ connection: { connectionFactory }, plan, extensions }: Opened): void {
    extensions.refuseLateConverters();
    const { listener: given } = connectionFactory.core.settings;
    const bound = bindListeners(plan, (this.blueprint as Blueprint).lookup);
    const named = new Set(bound.flatMap(({ endpoint }) => [endpoint.errorHandler, endpoint.recoverer]));
    const fallback = extensions.listenerDefaults(given, named);
    for (const { endpoint } of bound) {
      endpoint.errorHandler ??= fallback.errorHandler;
      endpoint.recoverer ??= fallback.recoverer;
    }
    for (const { ids, endpoint } of mergeRivals(bound, plan)) {
      const container = new ListenerContainer(connectionFactory, endpoint);
      for (const id of ids) this.containers.set(id, container);
    }
  }

  private closeOn(signal: NodeJS.Signals): Promise<void> {
    this.logger.info({ signal }, `Closing on ${signal}`);
    return this.close();
  }

  private async stop(): Promise<void> {
    this.state = 'stopping';
    const factories = this.connections.map((connection) => connection.connectionFactory);
    const start = performance.now();
    const timeouts = factories.map(({ core }) => core.settings.shutdownTimeout);
    const left = (timeout: number): number => timeout - (performance.now() - start);
    const longest = timeouts.length > 0 ? Math.max(...timeouts) : DEFAULT_TIMEOUT;
    try {
      // A start hook may have asked to close, and the beans that start after it must stop too.
      if (this.preparing) await within(longest, this.preparing);
      await this.listeners.stop();
      const hookTime = Math.max(left(longest), LEAST_HOOK_TIME);
      if (this.blueprint && !(await within(hookTime, this.context.close())))
        this.logger.warn({}, 'A @PreDestroy method did not finish within shutdownTimeout');
      await Promise.all(factories.map((factory) => factory.close(left(factory.core.settings.shutdownTimeout))));
    } finally {
      await Promise.all(this.brokers.map((broker) => broker.close()));
      this.releaseSignals?.();
      this.state = 'stopped';
    }
  }
}
