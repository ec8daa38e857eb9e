import { isDeepStrictEqual } from 'node:util';
import { type Access, InvalidSettingError, type PolicySettings } from '../access/index.js';
import type { BindingDefinition, ExchangeDefinition, QueueDefinition } from '../model/definitions.js';
import { describeResource, ReplyError } from '../model/errors.js';
import type { BrokerModel } from '../model/model.js';
import { checkNameArguments } from '../model/session/names.js';
import type { Vhost } from '../model/vhost.js';
import type { DefinitionsDocument, Item, Named } from './document.js';
import { reasonFor } from './findings.js';

export interface DefinitionsContext {
  readonly model: BrokerModel;
  readonly access: Access;
}

export interface Outcomes {
  refused(place: string, reason: string): void;
  warned(place: string, reason: string): void;
}

/** Adds a document's objects to a broker, one in each step, and goes on past those that the broker refuses. */
export class Application {
  private readonly withNewPolicies = new Set<Vhost>();

  constructor(
    private readonly document: DefinitionsDocument,
    private readonly context: DefinitionsContext,
    private readonly outcomes: Outcomes,
  ) {}

  /** Policies come before queues, so that each queue is set up once. */
  *steps(): Generator<void, void> {
    const { document } = this;
    const { model, access } = this.context;
    yield* this.each(document.users, ({ value }) => access.users.put(value), 'users');
    yield* this.each(document.vhosts, ({ value }) => model.addVhost(value));
    yield* this.inVhosts(document.permissions, (value) => this.knows(value.user) && access.permissions.put(value));
    yield* this.inVhosts(
      document.topicPermissions,
      (value) => this.knows(value.user) && access.topicPermissions.put(value),
    );
    yield* this.inVhosts(document.policies, (value, vhost) => this.stagePolicy(value, vhost));
    yield* this.inVhosts(document.exchanges, (...item) => this.declareExchange(...item), 'exchanges');
    yield* this.inVhosts(document.queues, (...item) => this.declareQueue(...item), 'queues');
    yield* this.inVhosts(document.bindings, (value, vhost) => this.bind(value, vhost));
    yield* this.applyPolicies();
  }

  private *each<Value>(items: Item<Value>[], action: (item: Item<Value>) => unknown, section?: Named): Generator<void> {
    for (const item of items) {
      try {
        action(item);
      } catch (error) {
        this.outcomes.refused(item.place, reasonFor(error));
        if (section) this.document.markRefused(section, (item.value as { name: string }).name, item.vhost);
      }
      yield;
    }
  }

  private inVhosts<Value>(
    items: Item<Value>[],
    action: (value: Value, vhost: Vhost, place: string) => unknown,
    section?: Named,
  ): Generator<void> {
    const inVhost = ({ place, vhost: name, value }: Item<Value>): void => {
      const vhost = this.context.model.vhosts.get(name);
      if (vhost) action(value, vhost, place);
      else if (!this.document.hasRefused('vhosts', name))
        throw new InvalidSettingError(`there is no vhost '${name}'; add it to "vhosts"`);
    };
    return this.each(items, inVhost, section);
  }

  private knows(user: string): boolean {
    if (this.context.access.users.get(user)) return true;
    if (this.document.hasRefused('users', user)) return false;
    throw new InvalidSettingError(`there is no user '${user}'; add it to "users"`);
  }

  private stagePolicy(policy: PolicySettings, vhost: Vhost): void {
    const { access } = this.context;
    if (isDeepStrictEqual(access.policies.get(policy.vhost, policy.name)?.settings, policy)) return;
    access.stagePolicy(policy);
    this.withNewPolicies.add(vhost);
  }

  /**
   * Comes last. Any sooner, a limit could drop messages that a later policy spares, or dead-letter them to an exchange
   * that is not bound yet.
   */
  private *applyPolicies(): Generator<void> {
    for (const vhost of this.withNewPolicies) yield* vhost.applyPolicies();
  }

  private declareExchange(exchange: ExchangeDefinition, vhost: Vhost, place: string): void {
    const { name } = exchange;
    const exists = vhost.exchanges.has(name);
    const type = vhost.model.exchangeTypes.has(exchange.type) ? exchange.type : exchange.type.trim().toLowerCase();
    if (exists || !name.startsWith('amq.')) {
      if (!exists) checkNameArguments(describeResource('exchange', name, vhost.name), exchange.arguments);
      this.declare(place, exists, () => vhost.declareExchange({ ...exchange, type }));
    } else this.outcomes.warned(place, 'left out, since names that start with amq. are reserved');
  }

  private declareQueue(queue: QueueDefinition, vhost: Vhost, place: string): void {
    const exists = vhost.queues.has(queue.name);
    if (!exists) checkNameArguments(describeResource('queue', queue.name, vhost.name), queue.arguments);
    this.declare(place, exists, () => vhost.declareQueue(queue));
  }

  /** As in RabbitMQ, what exists stays as it is, even if the same document has just declared it. */
  private declare(place: string, exists: boolean, action: () => unknown): void {
    try {
      action();
    } catch (error) {
      if (!exists || !(error instanceof ReplyError)) throw error;
      this.outcomes.warned(place, `kept as it was (${error.reason})`);
    }
  }

  private bind(binding: BindingDefinition, vhost: Vhost): void {
    const { source, destination, destinationType } = binding;
    // Every queue is bound to the default exchange already.
    if (source === '' || this.document.hasRefused('exchanges', source, vhost.name)) return;
    if (!this.document.hasRefused(`${destinationType}s`, destination, vhost.name)) vhost.bind(binding);
  }
}
