import type { ConnectionOptions } from 'node:tls';
import { invalidOption } from '../options/resolve.js';
import { CLIENT_SCHEMA } from '../options/schema.js';
import type { ClientSettings } from '../options/types.js';

export interface Address {
  /** `host:port`: all that logs and errors may show. */
  readonly label: string;
  readonly host: string;
  readonly port: number;
  readonly username: string;
  readonly password: string;
  /** Whether the password stands in the address itself. */
  readonly namesPassword: boolean;
  readonly virtualHost: string;
  readonly tls: ConnectionOptions | undefined;
  readonly heartbeatSeconds: number;
}

/** The option's value, unless that is its default. */
function chosen(settings: ClientSettings, option: 'username' | 'password' | 'virtualHost'): string | undefined {
  return settings[option] === CLIENT_SCHEMA[option].defaultValue ? undefined : settings[option];
}

// None of these errors quotes the address: where it is malformed, any part of it may be the password.
function parse(text: string, name: string, settings: ClientSettings, first?: Address): Address {
  const malformed = (): Error =>
    invalidOption(
      `${name} is not like amqp://user:password@host:5672/vhost. ` +
        'Percent-encode any of / ? # % @ in the user, the password and the vhost.',
    );
  const hasScheme = /^[a-z][a-z\d+.-]*:\/\//i.test(text);
  const withScheme = hasScheme ? text : `amqp://${text}`;
  if (!URL.canParse(withScheme)) throw malformed();
  const url = new URL(withScheme);
  if (!url.hostname || url.hash || `${url.pathname}${url.search}`.includes('@')) throw malformed();
  if (!/^amqps?:$/.test(url.protocol)) throw invalidOption(`${name} must start with amqp:// or amqps://.`);
  const decode = (part: string): string => {
    try {
      return decodeURIComponent(part);
    } catch {
      throw malformed();
    }
  };

  const username = decode(url.username) || (chosen(settings, 'username') ?? first?.username ?? settings.username);
  const ownPassword = decode(url.password) || chosen(settings, 'password');
  const lender = ownPassword === undefined && username === first?.username ? first : undefined;
  // A password that was given for TLS never travels without it, even to an address that says amqp://.
  const borrowsSecret = lender?.namesPassword === true;
  const followsFirst = first?.tls !== undefined && (!hasScheme || borrowsSecret);
  const secure = url.protocol === 'amqps:' || Boolean(settings.tls) || followsFirst;
  const port = Number(url.port) || settings.port || (secure ? 5671 : 5672);
  const heartbeat = url.searchParams.get('heartbeat') ?? String(Math.ceil(settings.heartbeat / 1000));
  if (!/^\d+$/.test(heartbeat) || Number(heartbeat) > 0xffff) {
    throw invalidOption(`The heartbeat for ${name} must be from 0 to 65535 seconds.`);
  }
  return {
    label: `${url.hostname}:${port}`,
    host: url.hostname.replace(/^\[|\]$/g, ''),
    port,
    username,
    password: ownPassword ?? lender?.password ?? settings.password,
    namesPassword: url.password !== '',
    virtualHost:
      decode(url.pathname.slice(1)) || (chosen(settings, 'virtualHost') ?? first?.virtualHost ?? settings.virtualHost),
    tls: secure ? { ...(typeof settings.tls === 'object' ? settings.tls : {}) } : undefined,
    heartbeatSeconds: Number(heartbeat),
  };
}

export function addressesOf(settings: ClientSettings): Address[] {
  const { url, addresses, host } = settings;
  if (url !== undefined && addresses) throw invalidOption('Set rabbitmq.url or rabbitmq.addresses, not both.');
  if (url !== undefined) return [parse(url.trim(), 'rabbitmq.url', settings)];
  if (addresses) {
    const parsed: Address[] = [];
    for (const text of addresses) parsed.push(parse(text, `rabbitmq.addresses[${parsed.length}]`, settings, parsed[0]));
    return parsed;
  }
  return [parse(/^[\da-f]*:[\da-f]*:[\da-f:.]*$/i.test(host) ? `[${host}]` : host, 'rabbitmq.host', settings)];
}
