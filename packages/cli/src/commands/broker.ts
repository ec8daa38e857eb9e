import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { Broker, type BrokerOptions, type Limits, type TlsOptions } from '#broker';
import { brokerConsoleLogger } from '#conventions';
import { examples } from '../help.js';
import { print } from '../output/print.js';
import { bytes, milliseconds, repeatable, wholeNumber } from '../parsers.js';
import { firstFree, managementPortBeside } from '../ports.js';

interface Flags extends Partial<Limits> {
  host: string;
  port: number;
  managementPort?: number;
  stompPort?: number;
  webStompPort?: number;
  management: boolean;
  stomp: boolean;
  webStomp: boolean;
  allowOrigin?: string[];
  dataDir: string;
  memory?: boolean;
  definitions?: string;
  tlsPort?: number;
  tlsCert?: string;
  tlsKey?: string;
  tlsCa?: string;
  delayedExchange: boolean;
  verbose?: boolean;
}

const AMQP_PORT = 5672;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export function register(program: Command): void {
  const port = wholeNumber(0, 65_535);
  const command = program
    .command('broker')
    .description('run the bundled broker')
    .option('--data-dir <dir>', 'where durable queues, messages and users are kept', '.springhare')
    .addOption(new Option('--memory', 'keep nothing on disk').conflicts('dataDir'))
    .option('--definitions <file>', "load RabbitMQ's definitions.json at start")
    .option('--no-delayed-exchange', 'refuse x-delayed-message exchanges, as a stock RabbitMQ does')
    .option('--verbose', 'log more than warnings and errors')
    .optionsGroup('Listeners:')
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--port <port>', 'AMQP; with 0, every listener takes a free port', port, AMQP_PORT)
    .option('--management-port <port>', 'the console and the HTTP API (default: 10000 above AMQP)', port)
    .option('--stomp-port <port>', 'STOMP (default: 61613)', port)
    .option('--web-stomp-port <port>', 'STOMP over WebSocket (default: 15674)', port)
    .option('--no-management', 'leave the management port closed')
    .option('--no-stomp', 'leave the STOMP port closed')
    .option('--no-web-stomp', 'leave the Web STOMP port closed')
    .option('--allow-origin <origin>', 'let pages of this origin use the API and Web STOMP (repeatable)', repeatable)
    .optionsGroup('TLS:')
    .option('--tls-cert <file>', 'a PEM certificate; opens an AMQPS port beside the plain one')
    .option('--tls-key <file>', 'its private key')
    .option('--tls-ca <file>', 'accept only clients whose certificate this authority signed')
    .option('--tls-port <port>', 'AMQPS (default: 5671)', port)
    .optionsGroup('Limits:')
    .option('--max-message-size <size>', 'the largest body (default: 16MiB)', bytes)
    .option('--memory-limit <size>', "block publishers above it (default: half of Node's heap limit)", bytes)
    .option('--frame-max <size>', 'the largest AMQP frame (default: 128KiB)', bytes)
    .option('--channel-max <count>', 'the most channels on a connection (default: 2047)', wholeNumber())
    .option('--heartbeat <seconds>', 'the heartbeat timeout to propose (default: 60)', wholeNumber())
    .option('--handshake-timeout <time>', 'from connecting to opening a vhost (default: 10s)', milliseconds)
    .option('--consumer-timeout <time>', 'how long a delivery may stay unacked (default: 30m)', milliseconds)
    .action(serve);
  examples(command, [
    'springhare broker',
    'springhare broker --memory --port 0',
    'springhare broker --host 0.0.0.0 --data-dir /var/lib/springhare --definitions definitions.json',
  ]);
}

async function serve(flags: Flags): Promise<void> {
  // Freed in the background, large bodies count as live for long enough to set off one full collection after another.
  setFlagsFromString('--no-concurrent-array-buffer-sweeping');
  // Marking in the background has the same effect. It still goes in short steps.
  setFlagsFromString('--no-concurrent-marking');
  // Listening from the start lets a signal during a long recovery end in a clean stop too.
  const stopped = signalled();
  const broker = await Broker.start(await brokerOptions(flags));
  try {
    await print(banner(broker, flags));
    await stopped;
  } finally {
    await broker.close();
  }
}

/** A second signal finds no handler, and ends the process at once. */
function signalled(): Promise<void> {
  return new Promise((resolve) => {
    const stop = (): void => {
      for (const signal of SIGNALS) process.off(signal, stop);
      resolve();
    };
    for (const signal of SIGNALS) process.on(signal, stop);
  });
}

async function brokerOptions(flags: Flags): Promise<BrokerOptions> {
  const taken = new Set([flags.port, flags.managementPort, flags.stompPort, flags.webStompPort, flags.tlsPort]);
  const portOf = async (given: number | undefined, usual: number, first = usual): Promise<number> => {
    if (given !== undefined || flags.port === 0) return given ?? 0;
    if (flags.port === AMQP_PORT) return usual;
    // Whoever chooses another AMQP port mostly has a broker running, which holds the other usual ports too.
    const port = await firstFree(
      flags.host,
      [first, usual].filter((each) => !taken.has(each)),
    );
    taken.add(port);
    return port;
  };
  const tls = tlsFiles(flags);
  return {
    ...flags,
    dataDir: flags.memory ? undefined : flags.dataDir,
    managementPort: flags.management
      ? await portOf(flags.managementPort, 15_672, managementPortBeside(flags.port))
      : undefined,
    stompPort: flags.stomp ? await portOf(flags.stompPort, 61_613) : undefined,
    webStompPort: flags.webStomp ? await portOf(flags.webStompPort, 15_674) : undefined,
    allowedOrigins: flags.allowOrigin,
    tls: tls && { ...tls, port: await portOf(flags.tlsPort, 5671) },
    logger: brokerConsoleLogger(flags.verbose ? 'info' : 'warn'),
  };
}

function tlsFiles({ tlsCert, tlsKey, tlsCa, tlsPort }: Flags): TlsOptions | undefined {
  if ((tlsCert ?? tlsKey ?? tlsCa ?? tlsPort) === undefined) return undefined;
  if (!tlsCert || !tlsKey) throw new InvalidArgumentError('TLS needs both --tls-cert and --tls-key.');
  return { cert: readFileSync(tlsCert), key: readFileSync(tlsKey), ca: tlsCa && readFileSync(tlsCa) };
}

function banner(broker: Broker, { memory, dataDir }: Flags): string {
  const lines = {
    AMQP: broker.url,
    AMQPS: broker.tlsUrl,
    Console: broker.managementUrl,
    STOMP: broker.stompPort && `stomp://${new URL(broker.url).hostname}:${broker.stompPort}`,
    'Web STOMP': broker.webStompUrl,
    Data: memory ? 'in memory, and gone when the broker stops' : resolve(dataDir),
  };
  const open = Object.entries(lines).flatMap(([label, value]) => (value ? `  ${label.padEnd(10)} ${value}` : []));
  return ['Springhare is ready. Ctrl+C stops it.', ...open].join('\n');
}
