// What a definitions file may say of an object beyond the body of a request: the forms of old releases and of
// `rabbitmqctl`, and the features that this broker lacks.
import { isJsonObject } from '#conventions';
import { InvalidSettingError, missingFeatureOf, type PolicySettings, type UserSettings } from '../access/index.js';
import { PasswordHash } from '../access/password.js';
import type { BindingDefinition, ExchangeDefinition, QueueDefinition, VhostDefinition } from '../model/definitions.js';
import { textOf, toTable } from '../model/fields.js';
import { reasonFor } from './findings.js';
import { JsonObject, numberFrom } from './json-object.js';
import { queueTypeNamed, readBinding, readExchange, readPolicy, readQueue, readUser, readVhost } from './read.js';
import { tidySettings } from './tidy.js';

/** These releases hashed with MD5, and their exports do not say so. */
const MD5_RELEASE = /^3\.[0-5](\.|$)/;
/** `rabbitmqctl` exports this one of RabbitMQ's own exchanges, even where it does not exist. */
const LOG_EXCHANGE = 'amq.rabbitmq.log';
/** The keys of an operator policy that can keep a message which the queue's own settings would drop. */
const SPARING_KEYS = ['overflow', 'delivery-limit'];

export interface Notes {
  warn(text: string): void;
  /** For a feature that is not implemented, and without which no message is lost or goes astray. */
  omit(text: string): void;
}

/** A negative limit is none. */
function noteLimits(limits: unknown, notes: Notes): void {
  const values = isJsonObject(limits) || Array.isArray(limits) ? Object.values(limits) : [];
  if (values.some((value) => !(Number(numberFrom(value)) < 0))) notes.omit("'limits' are not implemented");
}

export function readImportedUser(json: JsonObject, notes: Notes, version: string): UserSettings {
  noteLimits(json.get('limits'), notes);
  const user = readUser(json);
  // A password in the clear is hashed here, whatever algorithm its file names.
  if (user.password !== undefined) return { ...user, hashingAlgorithm: undefined };
  const hashingAlgorithm = user.hashingAlgorithm || (MD5_RELEASE.test(version) ? 'md5' : undefined);
  try {
    PasswordHash.parse(user.passwordHash ?? '', hashingAlgorithm);
    return { ...user, hashingAlgorithm };
  } catch (error) {
    notes.warn(`loaded without the file's password: ${reasonFor(error)}`);
    return { name: user.name, tags: user.tags };
  }
}

export function readImportedVhost(json: JsonObject, notes: Notes): VhostDefinition {
  noteLimits(json.get('limits'), notes);
  const metadata = new JsonObject(json.table('metadata'));
  for (const key of ['tracing', 'protected_from_deletion']) {
    if (json.flag(key, metadata.flag(key, false))) notes.omit(`'${key}' is not implemented`);
  }
  return readVhost(json);
}

/** None is implemented. One is refused if messages could be lost without it. `queues` are those that the file declares. */
export function readParameter(json: JsonObject, notes: Notes, queues: ReadonlySet<string>): undefined {
  const component = json.word('component');
  const value = json.get('value');
  if (component === 'vhost-limits') noteLimits(value, notes);
  else if (/^federation(-|$)/.test(component)) notes.omit('federation is not implemented');
  else if (component === 'shovel') noteShovel(new JsonObject(json.table('value')), notes, queues);
  else if (component === 'operator_policy') noteOperatorPolicy(new JsonObject(json.table('value')), notes);
  else throw new InvalidSettingError(`the component '${component}' is not implemented`);
}

function noteShovel(shovel: JsonObject, notes: Notes, queues: ReadonlySet<string>): void {
  if (!queues.has(shovel.text('src-queue', ''))) {
    throw new InvalidSettingError("shovels are not implemented, and no queue of the file holds this one's messages");
  }
  notes.omit('shovels are not implemented, so messages wait in the source queue');
}

function noteOperatorPolicy(policy: JsonObject, notes: Notes): void {
  const definition = tidySettings(policy.table('definition'));
  const key = SPARING_KEYS.find((each) => each in definition);
  if (key)
    throw new InvalidSettingError(
      `operator policies are not implemented, and without '${key}' messages may be dropped`,
    );
  notes.omit('operator policies are not implemented');
}

export function readImportedPolicy(json: JsonObject, notes: Notes, vhost: string): PolicySettings {
  const policy = { ...readPolicy(json, vhost), definition: tidySettings(json.table('definition')) };
  for (const feature of new Set(Object.keys(policy.definition).map(missingFeatureOf))) {
    if (feature) notes.omit(`${feature} is not implemented`);
  }
  return policy;
}

function withTidyArguments<Definition>(json: JsonObject, definition: Definition): Definition {
  return { ...definition, arguments: toTable(tidySettings(json.table('arguments'))) };
}

export function readImportedExchange(json: JsonObject): ExchangeDefinition | undefined {
  const name = json.text('name');
  return name === '' || name === LOG_EXCHANGE ? undefined : withTidyArguments(json, readExchange(json));
}

export function readImportedQueue(json: JsonObject, notes: Notes): QueueDefinition | undefined {
  const queue = withTidyArguments(json, readQueue(json));
  const type = textOf(queue.arguments.get('x-queue-type')) ?? 'classic';
  if (type === 'stream') throw new InvalidSettingError("the queue type 'stream' is not implemented");
  if (type === 'quorum' && (queue.autoDelete || !queue.durable)) {
    notes.warn('left out, as on RabbitMQ: a quorum queue must be durable and not auto-delete');
    return undefined;
  }
  if (queueTypeNamed(json.word('type', type)) !== type) {
    notes.warn("'type' is ignored, as on RabbitMQ; give the argument 'x-queue-type'");
  }
  return queue;
}

export function readImportedBinding(json: JsonObject, notes: Notes): BindingDefinition | undefined {
  if (json.text('source') !== LOG_EXCHANGE) return readBinding(json);
  notes.omit(`logging to '${LOG_EXCHANGE}' is not implemented`);
  return undefined;
}
