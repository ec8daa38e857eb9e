import type { Declarable } from '#client';
import { InvalidListenerError, InvalidSettingError } from '../errors.js';
import { DEFAULT_CONNECTION } from '../options.js';
import type { ListenerSpec } from './discovery.js';
import { InlineTopology, type Subscription } from './inline-topology.js';
import { type ListenerLookup, requireBean } from './lookup.js';

export interface PlannedListener extends ListenerSpec, Subscription {
  readonly id: string;
  /** The object with the handlers, which need not exist while the listener is only planned. */
  readonly instance: () => unknown;
}

/** What is declared and listened to on one connection. Both lists only grow. */
export interface ConnectionPlan {
  readonly declarables: Declarable[];
  readonly listeners: PlannedListener[];
  readonly inline: InlineTopology;
}

/** Gives each listener its connection, its id and its queues. It needs no container and no instance. */
export class ListenerPlanner {
  readonly plans = new Map<string, ConnectionPlan>();
  private readonly sitesById = new Map<string, string>();

  constructor(connections: Iterable<string>, lookup: ListenerLookup) {
    for (const name of connections) {
      const inline = new InlineTopology((bean) => requireBean(lookup, bean));
      this.plans.set(name, { declarables: [], listeners: [], inline });
    }
  }

  add(spec: ListenerSpec, instance: () => unknown): void {
    const plan = this.planOf(spec.options.connection, spec.site);
    plan.listeners.push({ ...spec, instance, id: this.claimId(spec), ...plan.inline.add(spec) });
  }

  /** Call after a round of `add`: a name that one listener implies, another may declare in full. */
  declareInlineTopology(): void {
    for (const plan of this.plans.values())
      for (const declarable of plan.inline.take(plan.declarables)) plan.declarables.push(declarable);
  }

  /** Without a name: that of the only connection, or else of the default one. */
  planOf(connection: string | undefined, site: string): ConnectionPlan {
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
