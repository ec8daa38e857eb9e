import {
  InvalidSettingError,
  type PermissionSettings,
  type PolicySettings,
  type TopicPermissionSettings,
  type UserSettings,
} from '../access/index.js';
import type { BindingDefinition, ExchangeDefinition, QueueDefinition, VhostDefinition } from '../model/definitions.js';
import { ReplyError } from '../model/errors.js';
import { toTable } from '../model/fields.js';
import { JsonObject } from './json-object.js';
import {
  readBinding,
  readExchange,
  readPermission,
  readPolicy,
  readQueue,
  readTopicPermission,
  readUser,
  readVhost,
  refuseLimits,
} from './read.js';
import { tidySettings } from './tidy.js';

const HEADINGS = [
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

export interface Item<Value> {
  /** Where it stands in the document, such as `queues[2] 'orders'`. */
  readonly place: string;
  readonly vhost: string;
  readonly value: Value;
}

/** Runs an action, and names the place in its refusal. */
export function at<T>(place: string, action: () => T): T {
  try {
    return action();
  } catch (cause) {
    if (!(cause instanceof InvalidSettingError || cause instanceof ReplyError)) throw cause;
    throw new InvalidSettingError(`${place}: ${cause instanceof ReplyError ? cause.reason : cause.message}`);
  }
}

function withTidyArguments<Definition>(json: JsonObject, definition: Definition): Definition {
  return { ...definition, arguments: toTable(tidySettings(json.table('arguments'))) };
}

/** RabbitMQ's definitions, read into the broker's own terms. Whether they make sense together is not checked here. */
export class DefinitionsDocument {
  readonly users: Item<UserSettings>[] = [];
  readonly vhosts: Item<VhostDefinition>[] = [];
  readonly permissions: Item<PermissionSettings>[] = [];
  readonly topicPermissions: Item<TopicPermissionSettings>[] = [];
  readonly policies: Item<PolicySettings>[];
  readonly exchanges: Item<ExchangeDefinition>[];
  readonly queues: Item<QueueDefinition>[];
  readonly bindings: Item<BindingDefinition>[];
  readonly warnings: string[] = [];
  private readonly json: JsonObject;
  private readonly defaultVhost: string;

  /** With `target`, everything goes to that vhost, and users, vhosts and permissions are left out. */
  constructor(
    source: unknown,
    private readonly target: string | undefined,
  ) {
    const json = new JsonObject(source);
    this.json = json;
    json.skip(...HEADINGS);
    refuseLimits(json);
    const exportedVhost = json.optionalText('original_vhost_name');
    this.defaultVhost = exportedVhost ?? '/';
    if (target === undefined) {
      this.users = this.section('users', readUser);
      this.vhosts = this.section('vhosts', readVhost);
      this.permissions = this.section('permissions', readPermission);
      this.topicPermissions = this.section('topic_permissions', readTopicPermission);
      if (exportedVhost !== undefined) {
        const value = readVhost(new JsonObject({ name: exportedVhost, metadata: json.get('metadata') }));
        this.vhosts.push({ place: 'original_vhost_name', vhost: exportedVhost, value });
      }
    }
    json.skip(...BROKER_SECTIONS, 'metadata', 'description');
    this.section('parameters', (parameter) => {
      throw new InvalidSettingError(`the component '${parameter.text('component')}' is not implemented`);
    });
    this.policies = this.section('policies', (each, vhost) => ({
      ...readPolicy(each, vhost),
      definition: tidySettings(each.table('definition')),
    }));
    this.exchanges = this.section('exchanges', (each) => withTidyArguments(each, readExchange(each)));
    this.queues = this.section('queues', (each) => withTidyArguments(each, readQueue(each)));
    this.bindings = this.section('bindings', readBinding);
    this.warnOfUnread('the top level', json);
  }

  private section<Value>(key: string, read: (json: JsonObject, vhost: string) => Value): Item<Value>[] {
    return this.json.list(key).map((source, index) => {
      const json = at(`${key}[${index}]`, () => new JsonObject(source));
      const name = json.get('name');
      const place = `${key}[${index}]${typeof name === 'string' ? ` '${name}'` : ''}`;
      return at(place, () => {
        const named = json.text('vhost', this.defaultVhost);
        const vhost = this.target ?? named;
        const value = read(json, vhost);
        this.warnOfUnread(place, json);
        return { place, vhost, value };
      });
    });
  }

  /** RabbitMQ passes over keys that it does not know, and so do we; but one of them may be a misspelling. */
  private warnOfUnread(place: string, json: JsonObject): void {
    for (const key of json.unreadKeys()) this.warnings.push(`${place}: '${key}' is not a known key, and is ignored`);
  }
}
