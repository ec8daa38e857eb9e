import { type Command, InvalidArgumentError, Option } from 'commander';
import { managementPortBeside } from '../ports.js';

export interface RemoteOptions {
  url: string;
  managementUrl?: string;
  vhost?: string;
  json?: boolean;
}

/** Where a broker's HTTP API is, and who asks. */
export interface Address {
  /** Without credentials or a trailing slash, and so fit to show. */
  managementUrl: string;
  authorization: string;
  vhost: string;
}

/** Adds a command that talks to a running broker. */
export function remoteCommand(parent: Command, usage: string, description: string): Command {
  const url = new Option('--url <url>', 'the broker, as amqp://user:password@host:port/vhost')
    .env('RABBITMQ_URL')
    .default('amqp://localhost:5672');
  const management = new Option('--management-url <url>', 'its HTTP API (default: the same host, 10000 ports up)').env(
    'RABBITMQ_MANAGEMENT_URL',
  );
  const command = parent.command(usage).description(description);
  for (const option of [url, management, new Option('--vhost <name>', "in place of the URL's vhost")])
    command.addOption(option.helpGroup('Connection:'));
  return command.option('--json', 'print JSON, for scripts').hook('preAction', () => {
    // The environment's HTTP API belongs to the environment's broker, and not to one that a flag names.
    if (command.getOptionValueSource('url') === 'cli' && command.getOptionValueSource('managementUrl') === 'env')
      command.setOptionValue('managementUrl', undefined);
  });
}

/** The AMQP URL, with the chosen vhost as its path. */
export function amqpUrlOf(options: RemoteOptions): URL {
  const amqp = parseUrl(options.url, 'amqp', '--url (RABBITMQ_URL)');
  amqp.pathname = `/${encodeURIComponent(options.vhost ?? vhostIn(amqp))}`;
  return amqp;
}

export function addressOf(options: RemoteOptions): Address {
  const amqp = amqpUrlOf(options);
  const management = parseUrl(
    options.managementUrl ?? managementUrlBeside(amqp),
    'http',
    '--management-url (RABBITMQ_MANAGEMENT_URL)',
  );
  const { username, password } = management.username ? management : amqp;
  const login = username ? decodeURIComponent(`${username}:${password}`) : 'guest:guest';
  return {
    managementUrl: management.origin + management.pathname.replace(/(\/api)?\/*$/, ''),
    authorization: `Basic ${Buffer.from(login).toString('base64')}`,
    vhost: vhostIn(amqp),
  };
}

function vhostIn({ pathname }: URL): string {
  return decodeURIComponent(pathname.slice(1)) || '/';
}

function managementUrlBeside({ protocol, hostname, port }: URL): string {
  const secure = protocol === 'amqps:';
  const beside = managementPortBeside(Number(port || (secure ? 5671 : 5672)));
  // To try the usual port instead would send a password, or an import, to some other broker.
  if (beside === undefined)
    throw new InvalidArgumentError(`Port ${port} does not tell where the HTTP API is. Give --management-url.`);
  return `${secure ? 'https' : 'http'}://${hostname}:${beside}`;
}

/** The error does not repeat the URL, which may hold a password. */
function parseUrl(text: string, scheme: string, source: string): URL {
  const url = URL.parse(text);
  // An unescaped / or # in a password leaves the @ beyond the host, and part of the password in its place.
  const wellEscaped = url && !/%(?![\da-f]{2})/i.test(text) && !`${url.pathname}${url.search}${url.hash}`.includes('@');
  if (wellEscaped && url.hostname && [`${scheme}:`, `${scheme}s:`].includes(url.protocol)) return url;
  throw new InvalidArgumentError(
    `${source} must look like ${scheme}://user:password@host:port, with any @ : / # or % in a name or password percent-encoded.`,
  );
}
