import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { messageOf } from '#client';
import { splitList } from '#context';
import { InvalidSettingError } from '../errors.js';
import type { RabbitOptions } from '../options.js';
import type { Assignment } from './assignments.js';

type Tree = Record<string, unknown>;

const LOCATIONS = ['url', 'addresses', 'host'] as const;

export function hasAddress(options: RabbitOptions): boolean {
  return options.port !== undefined || LOCATIONS.some((option) => options[option]);
}

/** Fills in what the code leaves unset from each layer of settings in turn. PEM files are relative to `directory`. */
export function mergeOptions(code: RabbitOptions, layers: readonly Assignment[][], directory: string): RabbitOptions {
  let merged: Tree = { ...code, url: code.url || undefined };
  const settledKeys = new Set<string>();
  for (const layer of layers) {
    const stronger = merged as RabbitOptions;
    // An address is one thing: a weaker layer's URL must not beat a host, nor its port change a URL's.
    const shadowed: string[] = LOCATIONS.some((option) => stronger[option]) ? [...LOCATIONS] : [];
    if (stronger.url || stronger.addresses) shadowed.push('port');
    for (const { key, option, site, read } of layer) {
      const path = option.split('.');
      if (settledKeys.has(key) || shadowed.includes(option) || valueAt(merged, path) !== undefined) continue;
      let value = read();
      if (value === null) settledKeys.add(key);
      if (value === undefined || value === null) continue;
      if (option === 'url') value = overlay(value as string, stronger);
      if (option === 'addresses') value = splitList(String(value)).map((address) => overlay(address, stronger));
      if (path[0] === 'pem') value = readPem(resolve(directory, value as string), site);
      merged = withValue(merged, path, value);
    }
  }
  const { pem, ...options } = merged as RabbitOptions & { pem?: object };
  if (!pem || options.tls === false) return options;
  return { ...options, tls: { ...pem, ...(typeof options.tls === 'object' ? options.tls : {}) } };
}

/** The client lets an address's own parts win, so those that a stronger layer sets are written into it. */
function overlay(address: string, { username, password, virtualHost, port }: RabbitOptions): string {
  if (!address.includes('://')) return port === undefined ? address : address.replace(/:\d+$/, '');
  if (!URL.canParse(address) || (username ?? password ?? virtualHost ?? port) === undefined) return address;
  const url = new URL(address);
  if (username !== undefined) url.username = encodeURIComponent(username);
  if (password !== undefined) url.password = encodeURIComponent(password);
  if (virtualHost !== undefined) url.pathname = `/${encodeURIComponent(virtualHost)}`;
  if (port !== undefined) url.port = String(port);
  return url.href;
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

function valueAt(tree: Tree, path: readonly string[]): unknown {
  return path.reduce<unknown>((value, name) => (value as Tree | undefined)?.[name], tree);
}

function withValue(tree: Tree | undefined, [name = '', ...rest]: readonly string[], value: unknown): Tree {
  return { ...tree, [name]: rest.length === 0 ? value : withValue(tree?.[name] as Tree | undefined, rest, value) };
}
