import { refuseUnknownKeys } from '#client';
import { ApplicationContext, type BuiltIn, type ContextOptions, type Definition, type Token } from '#context';
import { connectionOfBean } from './bean-connection.js';
import { InvalidSettingError } from './errors.js';
import { discoverListeners, type ListenerSpec } from './listeners/discovery.js';
import type { ListenerLookup } from './listeners/lookup.js';
import { ListenerPlanner } from './listeners/planner.js';
import type { Module } from './modules/module.js';
import { APPLICATION_OPTIONS, type LaunchOptions } from './options.js';
import type { OuterContainer } from './outer-container.js';
import { scanComponents } from './scan.js';
import { readDuration } from './settings/duration.js';
import { loadSettings, type Settings } from './settings/index.js';
import { declarablesIn } from './topology-beans.js';

/** An application's settings, beans, topology and listeners: all that can be known of it without a broker. */
export class Blueprint {
  readonly lookup: ListenerLookup;
  readonly planner: ListenerPlanner;
  private readonly newcomers: () => [Definition, unknown][];
  private readonly specs = new Map<Definition, ListenerSpec[]>();
  private readonly planned = new Set<unknown>();

  static async load(
    options: LaunchOptions,
    modules: readonly Module[],
    builtIns: (connections: readonly string[]) => BuiltIn[],
    onStopError: ContextOptions['onStopError'],
  ): Promise<Blueprint> {
    if (typeof options !== 'object' || Array.isArray(options))
      throw new InvalidSettingError('RabbitApplication.run takes options, as in run({ components: [Checkout] }).');
    const { stubs, databaseStandIn: _standIn, outer, ...given } = options;
    refuseUnknownKeys(given, APPLICATION_OPTIONS, '');
    const { components = [], scan, instances, container } = given;
    if (!Array.isArray(components)) throw new InvalidSettingError('components must be an array of classes.');
    const all = scan === undefined ? components : [...components, ...(await scanComponents(scan))];
    const settings = await loadSettings({ ...given, components: all });
    const context = new ApplicationContext({
      components: all,
      instances,
      stubs,
      container,
      outside: outer && ((token: Token): unknown => outer.find(token)),
      builtIns: [...builtIns([...settings.connections.keys()]), ...modules.flatMap((module) => module.beans ?? [])],
      properties: settings.properties.lookup,
      readDuration,
      onStopError,
    });
    return new Blueprint(settings, context, modules, outer);
  }

  private constructor(
    readonly settings: Settings,
    readonly context: ApplicationContext,
    modules: readonly Module[],
    outer: OuterContainer | undefined,
  ) {
    this.newcomers = context.newcomers();
    this.lookup = { setting: settings.properties.lookup, bean: (token) => context.get(token), outer };
    this.planner = new ListenerPlanner(settings.connections.keys(), this.lookup);
    for (const [name, plan] of this.planner.plans)
      plan.declarables.push(...modules.flatMap((module) => module.topology?.(name) ?? []));
    for (const bean of context.definitions) if (bean.source.kind !== 'method') this.specsOf(bean);
  }

  /** Adds the queues, exchanges and bindings among the beans that have started since the last call. */
  collectTopology(): void {
    for (const [bean, value] of this.newcomers()) {
      const declarables = declarablesIn(value, bean);
      if (declarables.length === 0) continue;
      const plan = this.planner.planOf(connectionOfBean(bean), bean.label);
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
      for (const spec of this.specsOf(bean)) this.planner.add(spec, () => this.context.started.get(bean));
    }
    this.planner.declareInlineTopology();
  }

  /** Whether a bean method returned an object that is a bean already, whose listeners must not run twice. */
  private isAlias(bean: Definition): boolean {
    const { started } = this.context;
    if (!bean.origin || this.specsOf(bean).length === 0) return false;
    return [...started].find(([, value]) => value === started.get(bean))?.[0] !== bean && started.has(bean);
  }

  private specsOf(bean: Definition): ListenerSpec[] {
    const specs = this.specs.get(bean) ?? (bean.type ? discoverListeners(bean.type, this.lookup) : []);
    this.specs.set(bean, specs);
    return specs;
  }
}
