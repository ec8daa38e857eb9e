import { Access, InvalidSettingError } from '../access/index.js';
import { ReplyError } from '../model/errors.js';
import { DELAYED_TYPE, exchangeTypes } from '../model/exchanges/registry.js';
import { BrokerModel } from '../model/model.js';
import type { Vhost } from '../model/vhost.js';
import { at, DefinitionsDocument, type Item } from './document.js';

export interface DefinitionsContext {
  readonly model: BrokerModel;
  readonly access: Access;
}

/**
 * Adds RabbitMQ's definitions to a broker: all of them, or none. With `vhost`, the exchanges, queues, bindings and
 * policies go there. Throws an `InvalidSettingError` that names the place.
 */
export function importDefinitions(source: unknown, context: DefinitionsContext, vhost?: string): DefinitionsDocument {
  const document = new DefinitionsDocument(source, vhost);
  // A trial on an empty copy of the broker finds whatever the model would refuse, with no rule written twice.
  const trial = copyWithoutMessages(context);
  try {
    new Import(trial).apply(document);
  } finally {
    void trial.model.close();
  }
  const warnings = [...document.warnings, ...new Import(context).apply(document)];
  for (const warning of warnings) context.model.logger.warn(`Definitions, ${warning}.`);
  return document;
}

function copyWithoutMessages({ model, access }: DefinitionsContext): DefinitionsContext {
  const builtIn = exchangeTypes([], true);
  const accessCopy = new Access();
  accessCopy.users.deleteWhere(() => true);
  for (const { settings } of access.users.list()) accessCopy.users.put(settings);
  const modelCopy = new BrokerModel({
    access: accessCopy,
    limits: model.limits,
    logger: model.logger,
    exchangeTypes: [...model.exchangeTypes.values()].filter(({ name }) => !builtIn.has(name)),
    delayedExchange: model.exchangeTypes.has(DELAYED_TYPE),
  });
  for (const { definition, exchanges, queues } of model.vhosts.values()) {
    const vhost = modelCopy.addVhost(definition);
    for (const exchange of exchanges.values()) vhost.declareExchange(exchange.definition);
    for (const queue of queues.values()) vhost.declareQueue(queue.definition);
  }
  return { model: modelCopy, access: accessCopy };
}

class Import {
  private readonly warnings: string[] = [];
  /** What this import has declared. A second, different declaration of one of them is a mistake in the document. */
  private readonly declared = new Set<unknown>();

  constructor(private readonly context: DefinitionsContext) {}

  /** Returns warnings. Policies come before queues, so that each queue is set up once. */
  apply(document: DefinitionsDocument): string[] {
    const { model, access } = this.context;
    for (const { place, value } of document.users) at(place, () => access.users.put(value));
    for (const { value } of document.vhosts) model.addVhost(value);
    this.each(document.permissions, (value) => access.permissions.put(this.ofKnownUser(value)));
    this.each(document.topicPermissions, (value) => access.topicPermissions.put(this.ofKnownUser(value)));
    this.each(document.policies, (value) => access.policies.put(value));
    this.each(document.exchanges, (value, vhost, place) => {
      const existing = vhost.exchanges.get(value.name);
      if (existing || !value.name.startsWith('amq.')) {
        const type = model.exchangeTypes.has(value.type) ? value.type : value.type.toLowerCase();
        this.declare(place, existing, () => vhost.declareExchange({ ...value, type }));
      } else this.warnings.push(`${place}: left out, since names that start with amq. are reserved`);
    });
    this.each(document.queues, (value, vhost, place) => {
      this.declare(place, vhost.queues.get(value.name), () => vhost.declareQueue(value));
    });
    // Every queue is bound to the default exchange already.
    this.each(document.bindings, (value, vhost) => value.source === '' || vhost.bind(value));
    return this.warnings;
  }

  private each<Value>(items: Item<Value>[], action: (value: Value, vhost: Vhost, place: string) => unknown): void {
    for (const { place, vhost: name, value } of items) {
      const vhost = this.context.model.vhosts.get(name);
      if (!vhost) throw new InvalidSettingError(`${place}: there is no vhost '${name}'; add it to "vhosts"`);
      at(place, () => action(value, vhost, place));
    }
  }

  private ofKnownUser<Settings extends { user: string }>(settings: Settings): Settings {
    if (this.context.access.users.get(settings.user)) return settings;
    throw new InvalidSettingError(`there is no user '${settings.user}'; add it to "users"`);
  }

  /** As in RabbitMQ, what exists stays as it is. */
  private declare(place: string, existing: object | undefined, action: () => unknown): void {
    try {
      this.declared.add(action());
    } catch (error) {
      if (!existing || this.declared.has(existing) || !(error instanceof ReplyError)) throw error;
      this.warnings.push(`${place}: kept as it was (${error.reason})`);
    }
  }
}
