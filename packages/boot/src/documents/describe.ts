import { type ClientSettings, consoleLogger, messageOf, resolveClientOptions } from '#client';
import { Blueprint } from '../blueprint.js';
import { connectionBeans, noSuchConnection } from '../built-ins.js';
import { toAmqpError } from '../errors.js';
import type { ConnectionPlan } from '../listeners/planner.js';
import { ListenerRegistry } from '../listeners/registry.js';
import { modulesFor } from '../modules/index.js';
import type { ApplicationOptions } from '../options.js';
import { RabbitApplication } from '../rabbit-application.js';
import { RabbitConnection } from '../rabbit-connection.js';
import { Logger } from '../tokens.js';
import { mayBeTopology } from '../topology-beans.js';

/** What an application declares and listens to on one connection. */
export interface Description extends Pick<ConnectionPlan, 'declarables' | 'listeners'> {
  readonly settings: ClientSettings;
  /** `spring.application.name`, if it is set. */
  readonly name?: string;
}

/**
 * Makes the topology beans and what they depend on, and no other bean. Nothing connects to a broker.
 * `connection` defaults to the first.
 */
export async function describeApplication(options: ApplicationOptions, connection?: string): Promise<Description> {
  const logger = consoleLogger('warn');
  // Topology beans may hold a template, which must not reach any broker from here.
  const offline = new RabbitConnection('offline', { logger });
  await offline.connectionFactory.close();
  let blueprint: Blueprint | undefined;
  try {
    blueprint = await Blueprint.load(
      options,
      modulesFor(options),
      (names) => [
        ...connectionBeans(names, () => offline),
        { name: 'rabbitApplication', type: RabbitApplication, create: () => undefined },
        { name: 'listenerRegistry', type: ListenerRegistry, create: () => new ListenerRegistry(new Map()) },
        { name: 'logger', type: Logger, create: () => logger },
      ],
      (site, err) => logger.warn({ err }, `${site} failed: ${messageOf(err)}`),
    );
    await blueprint.context.start({ only: mayBeTopology });
    blueprint.collectListeners();
    const { connections, properties } = blueprint.settings;
    const names = [...connections.keys()];
    const chosen = connection ?? (names[0] as string);
    const plan = blueprint.planner.plans.get(chosen);
    if (!plan) throw noSuchConnection(chosen, names);
    const { embedded: _embedded, ...client } = connections.get(chosen) ?? {};
    const name = properties.lookupIfUsable('spring.application.name')?.toString();
    return { declarables: plan.declarables, listeners: plan.listeners, settings: resolveClientOptions(client), name };
  } catch (error) {
    throw toAmqpError(error);
  } finally {
    await blueprint?.context.close();
  }
}
