import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Command, Option } from 'commander';
import { Broker, type BrokerLogger, type BrokerOptions, type Limits, type TlsOptions } from '#broker';
import { examples } from '../help.js';
import { note, print } from '../output/print.js';
import { bytes, milliseconds, repeatable, wholeNumber } from '../parsers.js';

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
    .option('--port <port>', 'AMQP; with 0, every listener takes a free port', port, 5672)
    .option('--management-port <port>', 'the console and the HTTP API (default: 15672)', port)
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
  // Listening from the start lets a signal during a long recovery end in a clean stop too.
  const stopped = signalled();
  const broker = await Broker.start(brokerOptions(flags));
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

function brokerOptions(flags: Flags): BrokerOptions {
  const portOf = (open: boolean, given: number | undefined, usual: number): number | undefined =>
    open ? (given ?? (flags.port === 0 ? 0 : usual)) : undefined;
  return {
    ...flags,
    dataDir: flags.memory ? undefined : flags.dataDir,
    managementPort: portOf(flags.management, flags.managementPort, 15_672),
    stompPort: portOf(flags.stomp, flags.stompPort, 61_613),
    webStompPort: portOf(flags.webStomp, flags.webStompPort, 15_674),
    allowedOrigins: flags.allowOrigin,
    tls: tlsOptions(flags, portOf(true, flags.tlsPort, 5671)),
    logger: logger(flags.verbose),
  };
}

function tlsOptions({ tlsCert, tlsKey, tlsCa, tlsPort }: Flags, port: number | undefined): TlsOptions | undefined {
  if ((tlsCert ?? tlsKey ?? tlsCa ?? tlsPort) === undefined) return undefined;
  if (!tlsCert || !tlsKey) throw new Error('TLS needs both --tls-cert and --tls-key.');
  return { port, cert: readFileSync(tlsCert), key: readFileSync(tlsKey), ca: tlsCa && readFileSync(tlsCa) };
}

function logger(verbose = false): BrokerLogger {
  const at = (level: string) => (message: string) => note(`${new Date().toISOString()} ${level} ${message}`);
  return { info: verbose ? at('info') : () => {}, warn: at('warn'), error: at('error') };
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
