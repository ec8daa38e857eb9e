import { USER_TAGS } from '#conventions';
import {
  InvalidSettingError,
  type PermissionSettings,
  type PolicySettings,
  type TopicPermissionSettings,
  type UserSettings,
} from '../access/index.js';
import type { BindingDefinition, ExchangeDefinition, QueueDefinition, VhostDefinition } from '../model/definitions.js';
import { isShortString, type JsonTable, toTable } from '../model/fields.js';
import { JsonObject } from './json-object.js';

// Each reader takes one object of RabbitMQ's JSON, from a definitions file or from the body of an HTTP request.

function tooLong(key: string): Error {
  return new InvalidSettingError(`'${key}' is longer than 255 bytes`);
}

function shortText(json: JsonObject, key: string, otherwise?: string): string {
  const text = json.text(key, otherwise);
  if (!isShortString(text)) throw tooLong(key);
  return text;
}

function nameOf(json: JsonObject): string {
  const name = shortText(json, 'name');
  if (name === '') throw new InvalidSettingError("'name' is empty");
  return name;
}

export function refuseLimits(json: JsonObject): void {
  if (Object.keys(json.get('limits') ?? {}).length > 0) throw new InvalidSettingError("'limits' are not implemented");
}

export function readUser(json: JsonObject): UserSettings {
  // Before tags, a user had this flag.
  const tags = json.tags('tags', json.flag('administrator', false) ? ['administrator'] : []);
  return {
    name: nameOf(json),
    password: json.optionalText('password'),
    passwordHash: json.optionalText('password_hash')?.replace(/\s/g, ''),
    hashingAlgorithm: json.optionalText('hashing_algorithm')?.trim(),
    tags: tags.map((tag) => (USER_TAGS.includes(tag.toLowerCase()) ? tag.toLowerCase() : tag)),
  };
}

/** Some releases export the name of a type's module, and the word `undefined` where there is no type. */
export function queueTypeNamed(word: string): string {
  return word === '' || word === 'undefined' ? 'classic' : word.replace(/^rabbit_(\w+)_queue$/, '$1');
}

export function readVhost(json: JsonObject): VhostDefinition {
  const metadata = new JsonObject(json.table('metadata'));
  const type = json.word('default_queue_type', metadata.word('default_queue_type', 'classic'));
  const defaultQueueType = queueTypeNamed(type);
  if (defaultQueueType !== 'classic' && defaultQueueType !== 'quorum') {
    throw new InvalidSettingError(`the default queue type '${type}' is not implemented; use classic or quorum`);
  }
  return {
    name: nameOf(json),
    description: json.text('description', metadata.text('description', '')),
    tags: json.tags('tags', metadata.tags('tags')),
    defaultQueueType,
  };
}

export function readPermission(json: JsonObject, vhost: string): PermissionSettings {
  return {
    user: json.text('user'),
    vhost,
    configure: json.text('configure'),
    write: json.text('write'),
    read: json.text('read'),
  };
}

/** The permissions that a user brings along, by vhost. */
export function readGrants(json: JsonObject): PermissionSettings[] {
  const user = nameOf(json);
  return Object.entries(json.table('permissions')).map(([vhost, patterns]) =>
    readPermission(new JsonObject({ ...(patterns as object), user }), vhost),
  );
}

export function readTopicPermission(json: JsonObject, vhost: string): TopicPermissionSettings {
  return {
    user: json.text('user'),
    vhost,
    exchange: json.text('exchange'),
    write: json.text('write'),
    read: json.text('read'),
  };
}

/** Not among a policy's own checks, since a data directory must open whatever policies it holds. */
function withShortNames(definition: JsonTable): JsonTable {
  const long = Object.entries(definition).find(([, value]) => typeof value === 'string' && !isShortString(value));
  if (long) throw tooLong(long[0]);
  return definition;
}

export function readPolicy(json: JsonObject, vhost: string): PolicySettings {
  return {
    vhost,
    name: nameOf(json),
    pattern: json.text('pattern'),
    applyTo: json.word('apply-to', 'all'),
    priority: json.number('priority', 0),
    definition: withShortNames(json.table('definition')),
  };
}

export function readQueue(json: JsonObject): QueueDefinition {
  return {
    name: nameOf(json),
    durable: json.flag('durable', true),
    autoDelete: json.flag('auto_delete', false),
    arguments: toTable(json.table('arguments')),
  };
}

export function readExchange(json: JsonObject): ExchangeDefinition {
  return { ...readQueue(json), type: json.text('type'), internal: json.flag('internal', false) };
}

export function readBinding(json: JsonObject): BindingDefinition {
  const destinationType = json.word('destination_type');
  if (destinationType !== 'queue' && destinationType !== 'exchange') {
    throw new InvalidSettingError("'destination_type' must be queue or exchange");
  }
  return {
    source: json.text('source'),
    destination: json.text('destination'),
    destinationType,
    routingKey: shortText(json, 'routing_key', ''),
    arguments: toTable(json.table('arguments')),
  };
}
