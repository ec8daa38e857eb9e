import { type Command, Option } from 'commander';

export interface RemoteOptions {
  url: string;
  managementUrl?: string;
  vhost?: string;
  json?: boolean;
}

/** Where a broker is, and who asks. */
export interface Address {
  amqpUrl: string;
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

export function addressOf(options: RemoteOptions): Address {
  const amqp = parseUrl(options.url, 'amqp', '--url (RABBITMQ_URL)');
  const secure = amqp.protocol === 'amqps:';
  const port = Number(amqp.port || (secure ? 5671 : 5672)) + 10_000;
  const management = parseUrl(
    options.managementUrl ?? `${secure ? 'https' : 'http'}://${amqp.hostname}:${port > 65_535 ? 15_672 : port}`,
    'http',
    '--management-url (RABBITMQ_MANAGEMENT_URL)',
  );
  const vhost = options.vhost ?? (decodeURIComponent(amqp.pathname.slice(1)) || '/');
  amqp.pathname = `/${encodeURIComponent(vhost)}`;
  const { username, password } = management.username ? management : amqp;
  const login = username ? decodeURIComponent(`${username}:${password}`) : 'guest:guest';
  return {
    amqpUrl: amqp.href,
    managementUrl: management.origin + management.pathname.replace(/(\/api)?\/*$/, ''),
    authorization: `Basic ${Buffer.from(login).toString('base64')}`,
    vhost,
  };
}

/** The error does not repeat the URL, which may hold a password. */
function parseUrl(text: string, scheme: string, source: string): URL {
  const url = URL.parse(text);
  // An unescaped / or # in a password leaves the @ beyond the host, and part of the password in its place.
  const wellEscaped = url && !/%(?![\da-f]{2})/i.test(text) && !`${url.pathname}${url.search}${url.hash}`.includes('@');
  if (wellEscaped && url.hostname && [`${scheme}:`, `${scheme}s:`].includes(url.protocol)) return url;
  throw new Error(
    `${source} must look like ${scheme}://user:password@host:port, with any @ : / # or % in a name or password percent-encoded.`,
  );
}
