import { inspect } from 'node:util';
import { closest } from 'fastest-levenshtein';
import { AmqpError } from '../errors.js';
import { flag } from './kinds.js';
import { CLIENT_SCHEMA, LISTENER_SCHEMA, MAX_PREFETCH, type OptionSchema, OptionSpec } from './schema.js';
import type { ClientOptions, ClientSettings, ListenerDefaults, ListenerOptions, ListenerSettings } from './types.js';

const PREFETCH_CEILING = 250;

type Values = Record<string, unknown>;

export function invalidOption(message: string): AmqpError {
  return new AmqpError('INVALID_OPTION', message);
}

/** Checks one value, and converts it if it is text. `name` is how the error speaks of it. */
export function readOption(spec: OptionSpec, value: unknown, name: string): unknown {
  const read = spec.kind.read(value);
  if (read !== undefined) return read;
  const shown = spec.secret ? '' : `, not ${inspect(value, { depth: 0 })}`;
  throw invalidOption(`${name} must be ${spec.kind.expected}${shown}.`);
}

export function refuseUnknownKeys(given: object, known: readonly string[], prefix: string): void {
  for (const key of Object.keys(given)) {
    if (known.includes(key)) continue;
    throw invalidOption(`${prefix}${key} is not an option. The closest is ${closest(key, [...known])}.`);
  }
}

/** A group with a switch may be given as that switch alone, and is on if any of its options is given. */
function switchedOn(value: unknown): unknown {
  const enabled = flag.read(value);
  if (enabled !== undefined) return { enabled };
  return typeof value === 'object' ? { ...value, enabled: (value as Values).enabled ?? true } : value;
}

function resolve(schema: OptionSchema, given: unknown, inherited: Values | undefined, prefix: string): Values {
  if (typeof given !== 'object' || given === null) throw invalidOption(`${prefix.slice(0, -1)} must be an object.`);
  refuseUnknownKeys(given, Object.keys(schema), prefix);
  const values: Values = {};
  for (const [key, spec] of Object.entries(schema)) {
    const value = (given as Values)[key] ?? undefined;
    if (!(spec instanceof OptionSpec)) {
      const group = 'enabled' in spec ? switchedOn(value) : value;
      values[key] = resolve(spec, group ?? {}, inherited?.[key] as Values | undefined, `${prefix}${key}.`);
    } else if (value === undefined) values[key] = inherited?.[key] ?? spec.defaultValue;
    else values[key] = readOption(spec, value, prefix + key);
  }
  return values;
}

export function resolveClientOptions(options: ClientOptions): ClientSettings {
  return resolve(CLIENT_SCHEMA, options, undefined, 'rabbitmq.') as ClientSettings;
}

function refuseContradictions(id: string, { rateLimit, orderBy, retry, inbox, ackMode }: ListenerSettings): void {
  if (inbox && ackMode !== 'auto') {
    throw invalidOption(`Listener ${id}: an inbox acknowledges each message after its commit. Set ackMode: 'auto'.`);
  }
  if (rateLimit && rateLimit.max === undefined) {
    throw invalidOption(`Listener ${id}: rateLimit needs max, as in { max: 40, per: 1000 }.`);
  }
  if (orderBy && !retry.blocking) {
    throw invalidOption(
      `Listener ${id}: orderBy cannot keep the order with retry.blocking false, since later messages would pass one ` +
        'that waits in the broker. Set retry: { blocking: true }. Other keys go ahead all the same.',
    );
  }
}

export function resolveListenerOptions(
  id: string,
  options: ListenerOptions,
  defaults: ListenerDefaults,
): ListenerSettings {
  const switched = flag.read(options.batch ?? false);
  const given = { ...options, batch: switched === undefined ? options.batch : {} };
  const settings = resolve(LISTENER_SCHEMA, given, defaults as Values, `Listener ${id}: `) as ListenerSettings;
  if (switched === false) settings.batch = undefined;
  for (const group of ['rateLimit', 'breaker', 'inbox'] as const) {
    if (!Reflect.get(settings[group] as object, 'enabled')) settings[group] = undefined;
  }
  refuseContradictions(id, settings);
  settings.stages = [...new Set([...(defaults.stages ?? []), ...(settings.stages ?? [])])];
  settings.adaptsPrefetch = settings.prefetch === undefined;
  if (options.prefetch === undefined) {
    const busy = settings.concurrency * (settings.batch?.size ?? 1);
    settings.prefetch = Math.min(Math.max(settings.prefetch ?? PREFETCH_CEILING, busy), MAX_PREFETCH);
  }
  return settings;
}
