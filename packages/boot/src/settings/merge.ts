import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { messageOf } from '#client';
import { splitList } from '#context';
import { InvalidSettingError } from '../errors.js';
import type { RabbitOptions } from '../options.js';
import { addressesIn, isBareHost, isLocation, overlay, partOf } from './address.js';
import type { Assignment } from './assignments.js';
import type { Warn } from './layer.js';

type Tree = Record<string, unknown>;

interface Taken {
  readonly assignment: Assignment;
  readonly value: unknown;
}

export function hasAddress(options: RabbitOptions): boolean {
  return options.port !== undefined || Boolean(options.url || options.addresses || options.host);
}

/** Fills in what the code leaves unset from each layer of settings in turn. PEM files are relative to `directory`. */
export function mergeOptions(
  code: RabbitOptions,
  layers: readonly Assignment[][],
  directory: string,
  warn: Warn,
): RabbitOptions {
  let merged: Tree = { ...code, url: code.url || undefined };
  const settledKeys = new Set<string>();
  for (const layer of layers) {
    const stronger = merged as RabbitOptions;
    const taken: Taken[] = [];
    for (const assignment of layer) {
      const { key, option, site } = assignment;
      const path = option.split('.');
      if (isBeaten(assignment, taken, warn) || isHidden(assignment, stronger, warn)) continue;
      if (settledKeys.has(key) || valueAt(merged, path) !== undefined) continue;
      let value = assignment.read(warn);
      if (value === undefined) continue;
      taken.push({ assignment, value });
      if (value === null) {
        settledKeys.add(key);
        continue;
      }
      if (option === 'url' || option === 'host') value = overlay(value as string, stronger);
      if (option === 'addresses') value = splitList(String(value)).map((address) => overlay(address, stronger));
      if (path[0] === 'pem') value = readPem(resolve(directory, value as string), site);
      merged = withValue(merged, path, value);
    }
    reportBeatenParts(taken, warn);
  }
  const { pem, ...options } = merged as RabbitOptions & { pem?: object };
  if (!pem || options.tls === false) return options;
  return { ...options, tls: { ...pem, ...(typeof options.tls === 'object' ? options.tls : {}) } };
}

/** Whether another key of the same layer has decided the matter. */
function isBeaten(assignment: Assignment, taken: readonly Taken[], warn: Warn): boolean {
  const { key, option, site } = assignment;
  const rival = taken.find(({ assignment: other, value }) => {
    const isSameOption = other.option === option || (isLocation(option) && isLocation(other.option));
    return other.key === key || (value !== null && isSameOption);
  });
  if (!rival) return false;
  const own = assignment.peek();
  if (own !== undefined && String(own) !== String(rival.value))
    warn(`${site} has no effect: ${rival.assignment.written} takes its place.`);
  return true;
}

/** An address is one thing: a weaker layer's URL must not beat a host, nor its port change a URL's. */
function isHidden({ option, site, peek }: Assignment, stronger: RabbitOptions, warn: Warn): boolean {
  if (isLocation(option)) return addressesIn(stronger).length > 0;
  if (option !== 'port' || stronger.port !== undefined || addressesIn(stronger).length === 0) return false;
  const portless = addressesIn(stronger).filter((address) => partOf(address, 'port') === undefined);
  if (portless.length === 0) return true;
  if (portless.every(isBareHost)) return false;
  if (![undefined, 5671, 5672].includes(peek() as number | undefined))
    warn(`${site} has no effect: a stronger place has a URL, which means the default port. Put the port in the URL.`);
  return true;
}

/** Within one layer, what the address itself says wins. */
function reportBeatenParts(taken: readonly Taken[], warn: Warn): void {
  const location = taken.find(({ assignment }) => isLocation(assignment.option));
  if (!location) return;
  const addresses = [location.value as string | string[]].flat();
  for (const { assignment, value } of taken) {
    const parts = addresses.map((address) => partOf(address, assignment.option));
    if (parts.every((part) => part !== undefined && part !== String(value)))
      warn(`${assignment.site} has no effect: ${location.assignment.written} has its own.`);
  }
}

function readPem(path: string, site: string): Buffer {
  try {
    return readFileSync(path);
  } catch (cause) {
    // Not the error's text, which would show a key that was pasted in place of its path.
    const reason = (cause as NodeJS.ErrnoException).code ?? messageOf(cause);
    throw new InvalidSettingError(`${site} must be the path of a PEM file, and reading it gave ${reason}.`);
  }
}

/** Code may give a group of options as its switch alone. */
function asGroup(value: unknown): Tree | undefined {
  return typeof value === 'boolean' ? { enabled: value } : (value as Tree | undefined);
}

function valueAt(tree: Tree, path: readonly string[]): unknown {
  return path.reduce<unknown>((value, name) => asGroup(value)?.[name], tree);
}

function withValue(tree: Tree | undefined, [name = '', ...rest]: readonly string[], value: unknown): Tree {
  return { ...tree, [name]: rest.length === 0 ? value : withValue(asGroup(tree?.[name]), rest, value) };
}
