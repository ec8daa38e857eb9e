// What a definitions file may say of an object beyond the body of a request: the forms of old releases and of
// `rabbitmqctl`, and the features that this broker lacks.
import { isJsonObject } from '#conventions';
import { InvalidSettingError, type PolicySettings, type UserSettings } from '../access/index.js';
import { PasswordHash } from '../access/password.js';
import type { ExchangeDefinition, QueueDefinition, VhostDefinition } from '../model/definitions.js';
import { textOf, toTable } from '../model/fields.js';
import { reasonFor } from './findings.js';
import { JsonObject, numberFrom } from './json-object.js';
import { queueTypeNamed, readExchange, readPolicy, readQueue, readUser, readVhost } from './read.js';
import { tidySettings } from './tidy.js';

/** These releases hashed with MD5, and their exports do not say so. */
const MD5_RELEASE = /^3\.[0-5](\.|$)/;
/** `rabbitmqctl` exports this one of RabbitMQ's own exchanges, even where it does not exist. */
const LOG_EXCHANGE = 'amq.rabbitmq.log';

export interface Notes {
  warn(text: string): void;
  /** For a feature that is not implemented, and that no message depends on. */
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
    notes.warn(`loaded without a password, and cannot log in: ${reasonFor(error)}`);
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

/** Shovels, federation and operator policies move or bound messages, so a broker must not start without them. */
export function readParameter(json: JsonObject, notes: Notes): undefined {
  const component = json.word('component');
  if (component !== 'vhost-limits') throw new InvalidSettingError(`the component '${component}' is not implemented`);
  noteLimits(json.get('value'), notes);
}

export function readImportedPolicy(json: JsonObject, vhost: string): PolicySettings {
  return { ...readPolicy(json, vhost), definition: tidySettings(json.table('definition')) };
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
