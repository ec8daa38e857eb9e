import { type Declarable, refuseUnknownKeys } from '#client';
import { ApplicationContext, type BuiltIn, type ContextOptions, type Definition } from '#context';
import { InvalidListenerError, InvalidSettingError } from './errors.js';
import { connectionOfBean, discoverListeners, type ListenerSpec } from './listeners/discovery.js';
import { InlineTopology, type Subscription } from './listeners/inline-topology.js';
import { APPLICATION_OPTIONS, DEFAULT_CONNECTION, type LaunchOptions } from './options.js';
import { scanComponents } from './scan.js';
import { readDuration } from './settings/duration.js';
import { loadSettings, type Settings } from './settings/index.js';
import { declarablesIn } from './topology-beans.js';

export interface PlannedListener extends ListenerSpec, Subscription {
  readonly id: string;
  readonly bean: Definition;
}

/** What the application declares and listens to on one connection. Both lists only grow. */
export interface ConnectionPlan {
  readonly declarables: Declarable[];
  readonly listeners: PlannedListener[];
  readonly inline: InlineTopology;
}

/** An application's settings, beans, topology and listeners: all that can be known of it without a broker. */
export class Blueprint {
  readonly plans = new Map<string, ConnectionPlan>();
  private readonly newcomers: () => [Definition, unknown][];
  private readonly specs = new Map<Definition, ListenerSpec[]>();
  private readonly planned = new Set<unknown>();
  private readonly sitesById = new Map<string, string>();

  static async load(
    options: LaunchOptions,
    builtIns: (connections: readonly string[]) => BuiltIn[],
    onStopError: ContextOptions['onStopError'],
  ): Promise<Blueprint> {
    if (typeof options !== 'object' || Array.isArray(options))
      throw new InvalidSettingError('RabbitApplication.run takes options, as in run({ components: [Checkout] }).');
    const { stubs, adjust: _adjust, ...given } = options;
    refuseUnknownKeys(given, APPLICATION_OPTIONS, '');
    const { components = [], scan, instances, container } = given;
    if (!Array.isArray(components)) throw new InvalidSettingError('components must be an array of classes.');
    const settings = await loadSettings(given);
    const context = new ApplicationContext({
      components: scan === undefined ? components : [...components, ...(await scanComponents(scan))],
      instances,
      stubs,
      container,
      builtIns: builtIns([...settings.connections.keys()]),
      properties: settings.properties.lookup,
      readDuration,
      onStopError,
    });
    return new Blueprint(settings, context);
  }

  private constructor(
    readonly settings: Settings,
    readonly context: ApplicationContext,
  ) {
    this.newcomers = context.newcomers();
    for (const name of settings.connections.keys())
      this.plans.set(name, { declarables: [], listeners: [], inline: new InlineTopology((bean) => context.get(bean)) });
    for (const bean of context.definitions) if (bean.source.kind !== 'method') this.specsOf(bean);
  }

  /** Adds the queues, exchanges and bindings among the beans that have started since the last call. */
  collectTopology(): void {
    for (const [bean, value] of this.newcomers()) {
      const declarables = declarablesIn(value, bean);
      if (declarables.length === 0) continue;
      const plan = this.plan(connectionOfBean(bean), bean.label);
      for (const declarable of declarables) plan.declarables.push(declarable);
    }
  }

  /** Adds the listeners, and their inline topology, of the beans that `isDue` picks and that have none yet. */
  collectListeners(isDue: (bean: Definition) => boolean = () => true): void {
    this.collectTopology();
    for (const bean of this.context.definitions) {
      if (this.planned.has(bean) || !isDue(bean)) continue;
      this.planned.add(bean);
      if (this.isAlias(bean)) continue;
      for (const spec of this.specsOf(bean)) {
        const plan = this.plan(spec.options.connection, spec.site);
        plan.listeners.push({ ...spec, bean, id: this.claimId(spec), ...plan.inline.add(spec) });
      }
    }
    for (const plan of this.plans.values())
      for (const declarable of plan.inline.take(plan.declarables)) plan.declarables.push(declarable);
  }

  /** Whether a bean method returned an object that is a bean already, whose listeners must not run twice. */
  private isAlias(bean: Definition): boolean {
    const { started } = this.context;
    if (!bean.origin || this.specsOf(bean).length === 0) return false;
    return [...started].find(([, value]) => value === started.get(bean))?.[0] !== bean && started.has(bean);
  }

  private specsOf(bean: Definition): ListenerSpec[] {
    const specs =
      this.specs.get(bean) ?? (bean.type ? discoverListeners(bean.type, this.settings.properties.lookup) : []);
    this.specs.set(bean, specs);
    return specs;
  }

  private plan(connection: string | undefined, site: string): ConnectionPlan {
    const names = [...this.plans.keys()];
    const plan = this.plans.get(connection ?? (names.length === 1 ? (names[0] as string) : DEFAULT_CONNECTION));
    if (plan) return plan;
    const problem =
      connection === undefined
        ? 'names no connection, and there is no default one'
        : `is on the connection '${connection}', which does not exist`;
    throw new InvalidSettingError(`${site} ${problem}. Use @OnConnection with one of: ${names.join(', ')}.`);
  }

  private claimId({ options, defaultId, site }: ListenerSpec): string {
    let id = options.id ?? defaultId;
    for (let count = 2; options.id === undefined && this.sitesById.has(id); count++) id = `${defaultId}#${count}`;
    const holder = this.sitesById.get(id);
    if (holder) throw new InvalidListenerError(`${holder} and ${site} both have the listener id '${id}'. Change one.`);
    this.sitesById.set(id, site);
    return id;
  }
}
