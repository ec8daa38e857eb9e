import { type ClientSettings, Declarables, ListenerContainer } from '#client';
import type { Blueprint } from './blueprint.js';
import { DeclarationOrder } from './declaration-order.js';
import { Extensions } from './extensions.js';
import { gatherListenerDefaults } from './listeners/defaults.js';
import { bindListeners } from './listeners/endpoints.js';
import type { ConnectionPlan } from './listeners/planner.js';
import { mergeRivals } from './listeners/rivals.js';
import type { ConnectionSetup, Module } from './modules/module.js';
import { RabbitConnection } from './rabbit-connection.js';
import type { RabbitInterceptor } from './tokens.js';

/** A connection, and the work of giving it the application's converters, interceptors, topology and listeners. */
export class ManagedConnection {
  readonly connection: RabbitConnection;
  readonly settings: ClientSettings;
  /** The connection's own list, to which a bean may also add itself. */
  private readonly interceptors: readonly RabbitInterceptor[];
  private readonly plan: ConnectionPlan;
  private readonly extensions: Extensions;
  private readonly declarations: DeclarationOrder;

  constructor(
    { name, options, broker }: ConnectionSetup,
    private readonly blueprint: Blueprint,
  ) {
    const { embedded: _embedded, ...client } = options;
    this.extensions = new Extensions(blueprint.context, name);
    this.connection = new RabbitConnection(name, this.extensions.withConverters(client), broker);
    const { settings, interceptors } = this.connection.connectionFactory.parts;
    this.settings = settings;
    this.interceptors = interceptors;
    this.plan = blueprint.planner.plans.get(name) as ConnectionPlan;
    this.declarations = new DeclarationOrder(this.plan.declarables);
  }

  /** Takes the interceptors and the topology that have appeared since the last call. */
  async catchUp(isComplete: boolean): Promise<void> {
    const { connectionFactory, admin } = this.connection;
    for (const each of this.extensions.newInterceptors(this.interceptors)) connectionFactory.addInterceptor(each);
    const fresh = this.declarations.take(isComplete);
    if (fresh.length > 0) await admin.initialize([new Declarables(fresh)]);
  }

  /** The beans' and the modules' listeners, by id. One container may serve several ids. */
  createListeners(modules: readonly Module[]): [string, ListenerContainer][] {
    const { name, connectionFactory } = this.connection;
    this.extensions.refuseLateConverters();
    const { lookup } = this.blueprint;
    const { outer } = lookup;
    const undo = async (): Promise<boolean> => {
      const unit = connectionFactory.parts.units.current;
      await unit?.rollBack();
      return unit !== undefined;
    };
    const bound = bindListeners(
      this.plan,
      lookup,
      outer && ((handler, instance) => outer.bind(handler, instance, undo)),
    );
    const ofModules = modules.flatMap((module) => module.endpoints?.(name) ?? []);
    const withDefaults = gatherListenerDefaults([...bound.map(({ endpoint }) => endpoint), ...ofModules], {
      configured: this.settings.listener,
      beans: this.extensions,
      modules: modules.flatMap((module) => module.listenerDefaults?.(name) ?? []),
    });
    const completed = bound.map(({ listener, endpoint }) => ({ listener, endpoint: withDefaults(endpoint) }));
    const shared = [
      ...mergeRivals(completed, this.plan),
      ...ofModules.map((endpoint) => ({ endpoint: withDefaults(endpoint), ids: [endpoint.id] })),
    ];
    return shared.flatMap(({ endpoint, ids }) => {
      const container = new ListenerContainer(connectionFactory, endpoint);
      return ids.map((id): [string, ListenerContainer] => [id, container]);
    });
  }
}
