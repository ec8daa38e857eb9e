import {
  type PermissionSettings,
  type PolicySettings,
  type TopicPermissionSettings,
  type UserSettings,
} from '../access/index.js';
import type { BindingDefinition, ExchangeDefinition, QueueDefinition, VhostDefinition } from '../model/definitions.js';
import { type Findings, reasonFor } from './findings.js';
import {
  type Notes,
  readImportedBinding,
  readImportedExchange,
  readImportedPolicy,
  readImportedQueue,
  readImportedUser,
  readImportedVhost,
  readParameter,
} from './imported.js';
import { JsonObject } from './json-object.js';
import { readGrants, readPermission, readTopicPermission } from './read.js';

const HEADINGS = [
  '$schema',
  'rabbit_version',
  'rabbitmq_version',
  'product_name',
  'product_version',
  'rabbitmq_definition_format',
  'original_cluster_name',
  'explanation',
  // A cluster's name, tags and id.
  'global_parameters',
];
const BROKER_SECTIONS = ['users', 'vhosts', 'permissions', 'topic_permissions'];
/** What one vhost's export says of that vhost. Its limits are among the parameters too. */
const VHOST_KEYS = ['metadata', 'description', 'limits'];

export const UNKNOWN_KEY = 'is not a known key, and is ignored';

export type Named = 'users' | 'vhosts' | 'exchanges' | 'queues';

export interface Item<Value> {
  /** Where it stands in the document, such as `queues[2] 'orders'`. */
  readonly place: string;
  readonly vhost: string;
  readonly value: Value;
}

export interface Placing {
  /** Everything goes to this vhost, and users, vhosts and permissions are left out. */
  readonly vhost?: string | undefined;
  /** For the objects that name no vhost. Default: the vhost that the file was exported from, or else `/`. */
  readonly defaultVhost?: string | undefined;
}

export interface Contents {
  /** How many objects each section has. */
  readonly counts: Record<string, number>;
  /** Those that its exchanges, queues, bindings and policies are in. */
  readonly vhosts: string[];
}

/** Gives nothing for an object that is left out. */
type Reader<Value> = (json: JsonObject, notes: Notes, vhost: string) => Value | undefined;

/** RabbitMQ's definitions, read into the broker's own terms. Whether they make sense together is not checked here. */
export class DefinitionsDocument {
  users: Item<UserSettings>[] = [];
  vhosts: Item<VhostDefinition>[] = [];
  permissions: Item<PermissionSettings>[] = [];
  topicPermissions: Item<TopicPermissionSettings>[] = [];
  policies: Item<PolicySettings>[] = [];
  exchanges: Item<ExchangeDefinition>[] = [];
  queues: Item<QueueDefinition>[] = [];
  bindings: Item<BindingDefinition>[] = [];
  private readonly json: JsonObject;
  private readonly exportedVhost: string | undefined;
  private readonly refused = new Set<string>();

  constructor(
    source: unknown,
    private readonly placing: Placing,
    private readonly findings: Findings,
  ) {
    this.json = new JsonObject(source);
    this.exportedVhost = this.json.optionalText('original_vhost_name');
  }

  *read(): Generator<void, void> {
    const { json } = this;
    if (this.placing.vhost === undefined) yield* this.readBrokerSections();
    json.skip(...HEADINGS, ...BROKER_SECTIONS, ...VHOST_KEYS);
    this.policies = yield* this.section('policies', readImportedPolicy);
    this.exchanges = yield* this.section('exchanges', readImportedExchange);
    this.queues = yield* this.section('queues', readImportedQueue);
    this.bindings = yield* this.section('bindings', readImportedBinding);
    const queueNames = new Set(this.queues.map(({ value }) => value.name));
    yield* this.section('parameters', (each, notes) => readParameter(each, notes, queueNames));
    this.warnOfUnread('the top level', json);
  }

  contents(): Contents {
    const {
      users,
      vhosts,
      permissions,
      topicPermissions: topic_permissions,
      policies,
      exchanges,
      queues,
      bindings,
    } = this;
    const sections = { users, vhosts, permissions, topic_permissions, policies, exchanges, queues, bindings };
    return {
      counts: Object.fromEntries(Object.entries(sections).map(([name, items]) => [name, items.length])),
      vhosts: [...new Set([...policies, ...exchanges, ...queues, ...bindings].map(({ vhost }) => vhost))],
    };
  }

  /** What refers to a refused object is not refused for that as well. */
  markRefused(section: string, name: string, vhost: string): void {
    this.refused.add(identityOf(section, name, vhost));
  }

  hasRefused(section: Named, name: string, vhost = ''): boolean {
    return this.refused.size > 0 && this.refused.has(identityOf(section, name, vhost));
  }

  private *readBrokerSections(): Generator<void, void> {
    const { json, exportedVhost: name } = this;
    const version = String(json.get('rabbitmq_version') ?? json.get('rabbit_version'));
    const users = yield* this.section('users', (each, notes) => ({
      user: readImportedUser(each, notes, version),
      grants: readGrants(each),
    }));
    this.users = users.map((item) => ({ ...item, value: item.value.user }));
    this.vhosts = yield* this.section('vhosts', readImportedVhost);
    this.permissions = [
      ...users.flatMap(({ place, value }) =>
        value.grants.map((grant) => ({ place, vhost: grant.vhost, value: grant })),
      ),
      ...(yield* this.section('permissions', (each, _, vhost) => readPermission(each, vhost))),
    ];
    this.topicPermissions = yield* this.section('topic_permissions', (each, _, vhost) =>
      readTopicPermission(each, vhost),
    );
    if (name === undefined) return;
    const vhost = this.item(
      'vhosts',
      'original_vhost_name',
      { name, metadata: json.get('metadata') },
      readImportedVhost,
    );
    if (vhost) this.vhosts.push(vhost);
  }

  private *section<Value>(key: string, read: Reader<Value>): Generator<void, Item<Value>[]> {
    const items: Item<Value>[] = [];
    for (const [index, source] of this.json.list(key).entries()) {
      const item = this.item(key, `${key}[${index}]`, source, read);
      if (item) items.push(item);
      yield;
    }
    return items;
  }

  private item<Value>(
    section: string,
    position: string,
    source: unknown,
    read: Reader<Value>,
  ): Item<Value> | undefined {
    const { refusals, omissions, warnings } = this.findings;
    let [place, name, vhost] = [position, '', ''];
    try {
      const json = new JsonObject(source);
      const given = json.get('name');
      if (typeof given === 'string') [place, name] = [`${position} '${given.slice(0, 255)}'`, given];
      const named = json.text('vhost', this.placing.defaultVhost ?? this.exportedVhost ?? '/');
      vhost = this.placing.vhost ?? named;
      const notes: Notes = { warn: (text) => warnings.add(place, text), omit: (text) => omissions.add(place, text) };
      const value = read(json, notes, vhost);
      if (value === undefined) return undefined;
      this.warnOfUnread(place, json);
      return { place, vhost, value };
    } catch (error) {
      refusals.add(place, reasonFor(error));
      this.markRefused(section, name, vhost);
      return undefined;
    }
  }

  /** RabbitMQ passes over keys that it does not know, and so do we; but one of them may be a misspelling. */
  private warnOfUnread(place: string, json: JsonObject): void {
    for (const key of json.unreadKeys()) this.findings.warnings.add(place, `'${key}' ${UNKNOWN_KEY}`);
  }
}

function identityOf(section: string, name: string, vhost: string): string {
  return JSON.stringify([section, name, BROKER_SECTIONS.includes(section) ? '' : vhost]);
}
