import { unescape as decode } from 'node:querystring';
import { splitList } from '#context';
import type { RabbitOptions } from '../options.js';

const SCHEME = 'amqp://';

/** The options that say where the broker is. */
export const LOCATIONS: readonly string[] = ['url', 'addresses', 'host'];

export function isLocation(option: string): boolean {
  return LOCATIONS.includes(option);
}

export function addressesIn({ url, addresses, host }: RabbitOptions): string[] {
  if (url) return [String(url)];
  if (addresses) return splitList(String(addresses));
  return host ? [String(host)] : [];
}

export function isBareHost(address: string): boolean {
  return !address.includes('://');
}

/** What the address itself says of an option, such as `port`. */
export function partOf(address: string, option: string): string | undefined {
  const url = parse(address);
  if (!url) return undefined;
  const { username, password, port, pathname } = url;
  const parts: Record<string, string> = { username, password, port, virtualHost: pathname.slice(1) };
  return decode(parts[option] ?? '') || undefined;
}

/** The client lets an address's own parts win, so those that a stronger layer sets are written into it. */
export function overlay(address: string, stronger: RabbitOptions): string {
  const url = parse(address);
  if (!url) return address;
  const before = url.href;
  const isBare = isBareHost(address);
  const wanted = (option: 'username' | 'password' | 'virtualHost' | 'port'): string | undefined =>
    stronger[option] === undefined || (isBare && partOf(address, option) === undefined)
      ? undefined
      : encodeURIComponent(stronger[option]);
  url.username = wanted('username') ?? url.username;
  url.password = wanted('password') ?? url.password;
  url.port = wanted('port') ?? url.port;
  if (wanted('virtualHost') !== undefined) url.pathname = `/${wanted('virtualHost')}`;
  if (url.href === before) return address;
  return isBare ? url.href.slice(SCHEME.length) : url.href;
}

/** The client refuses an address that is malformed. */
function parse(address: string): URL | undefined {
  const text = isBareHost(address) ? SCHEME + address : address;
  return URL.canParse(text) ? new URL(text) : undefined;
}
