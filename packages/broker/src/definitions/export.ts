import type { PolicySettings, User } from '../access/index.js';
import { RABBITMQ_VERSION } from '../identity.js';
import type { VhostDefinition } from '../model/definitions.js';
import { jsonTable } from '../model/fields.js';
import type { Vhost } from '../model/vhost.js';
import type { DefinitionsContext } from './apply.js';

export function userJson({ name, passwordHash, hashingAlgorithm, tags }: User['settings']): object {
  return { name, password_hash: passwordHash, hashing_algorithm: hashingAlgorithm, tags, limits: {} };
}

export function policyJson({ vhost, name, pattern, applyTo, definition, priority }: PolicySettings): object {
  return { vhost, name, pattern, 'apply-to': applyTo, definition, priority };
}

function describe({ description = '', tags = [], defaultQueueType = 'classic' }: VhostDefinition): object {
  return { description, metadata: { description, tags, default_queue_type: defaultQueueType } };
}

/** Exclusive queues and their bindings belong to a connection, and are left out, as are the built-in exchanges. */
function contentsOf(vhost: Vhost, { access }: DefinitionsContext): Record<string, object[]> {
  const exchanges = [...vhost.exchanges.values()];
  return {
    policies: access.policiesIn(vhost.name).map(({ settings }) => policyJson(settings)),
    queues: [...vhost.queues.values()]
      .filter(({ owner }) => owner === undefined)
      .map(({ definition: { name, durable, autoDelete, arguments: args } }) => ({
        name,
        vhost: vhost.name,
        durable,
        auto_delete: autoDelete,
        arguments: jsonTable(args),
      })),
    exchanges: exchanges
      .filter(({ name }) => name !== '' && !name.startsWith('amq.'))
      .map(({ definition: { name, type, durable, autoDelete, internal, arguments: args } }) => ({
        name,
        vhost: vhost.name,
        type,
        durable,
        auto_delete: autoDelete,
        internal,
        arguments: jsonTable(args),
      })),
    bindings: exchanges
      .flatMap(({ bindings }) => [...bindings.values()])
      .filter(({ to }) => to.kind === 'exchange' || to.owner === undefined)
      .map(({ source, destination, destinationType, routingKey, arguments: args }) => ({
        source,
        vhost: vhost.name,
        destination,
        destination_type: destinationType,
        routing_key: routingKey,
        arguments: jsonTable(args),
      })),
  };
}

function gather(vhosts: Vhost[], context: DefinitionsContext, shape: (item: object) => object): object {
  const contents = vhosts.map((vhost) => contentsOf(vhost, context));
  const sections = ['policies', 'queues', 'exchanges', 'bindings'];
  return Object.fromEntries(sections.map((key) => [key, contents.flatMap((each) => each[key] ?? []).map(shape)]));
}

/** The broker's definitions as RabbitMQ exports them, password hashes included; or those of one vhost that exists. */
export function exportDefinitions(context: DefinitionsContext, vhostName?: string): object {
  const { model, access } = context;
  const heading = { rabbit_version: RABBITMQ_VERSION, rabbitmq_version: RABBITMQ_VERSION, product_name: 'Springhare' };
  const vhosts = [...model.vhosts.values()];
  if (vhostName !== undefined) {
    const vhost = model.vhosts.get(vhostName) as Vhost;
    return {
      ...heading,
      rabbitmq_definition_format: 'single_virtual_host',
      original_vhost_name: vhostName,
      ...describe(vhost.definition),
      limits: [],
      parameters: [],
      ...gather([vhost], context, ({ vhost: _, ...item }: { vhost?: string }) => item),
    };
  }
  return {
    ...heading,
    rabbitmq_definition_format: 'cluster',
    users: access.users.list().map(({ settings }) => userJson(settings)),
    vhosts: vhosts.map(({ name, definition }) => ({ name, ...describe(definition), tags: definition.tags ?? [] })),
    permissions: access.permissions.list().map(({ settings }) => settings),
    topic_permissions: access.topicPermissions.list().map(({ settings }) => settings),
    parameters: [],
    global_parameters: [],
    ...gather(vhosts, context, (item) => item),
  };
}
