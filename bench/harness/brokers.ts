import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startRabbit } from '../../test/rabbitmq/launcher/index.js';
import { freePort } from '../../test/rabbitmq/launcher/ports.js';
import { Tethered } from '../../test/rabbitmq/launcher/process.js';

/** `bundled` has a data directory, and `memory` is the bundled broker without one. */
export type BrokerKind = 'bundled' | 'memory' | 'rabbitmq';

export interface BrokerOptions {
  /** The bundled broker's data directory, which is then the caller's to delete. Default: a new one. */
  dataDir?: string;
  /** RabbitMQ does not spin while it waits, so that its CPU time is all work. Default: false. */
  idlesQuietly?: boolean;
}

/** A broker in a process of its own, with management and STOMP on, as users start either. */
export class BrokerProcess {
  constructor(
    readonly url: string,
    readonly managementUrl: string,
    readonly stompPort: number,
    readonly webStompUrl: string,
    readonly pid: number,
    readonly close: () => Promise<void>,
  ) {}

  residentMegabytes(): number {
    return (Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${this.pid}/status`, 'utf8'))?.[1]) * 1024) / 1e6;
  }

  /** User and system time so far, of all threads. Unlike a rate, it holds up on a busy machine. */
  cpuSeconds(): number {
    const [user, system] = readFileSync(`/proc/${this.pid}/stat`, 'utf8').split(' ').slice(13, 15);
    return (Number(user) + Number(system)) / 100;
  }
}

export async function startBroker(
  kind: BrokerKind,
  nodeArgs: string[],
  options: BrokerOptions = {},
): Promise<BrokerProcess> {
  if (kind !== 'rabbitmq') return startBundled(nodeArgs, options, kind === 'memory');
  const node = await startRabbit(options.idlesQuietly ? {} : { erlangFlags: '' });
  return new BrokerProcess(
    node.url,
    node.managementUrl,
    node.stompPort,
    node.webStompUrl,
    Number(node.pid),
    node.close,
  );
}

async function startBundled(nodeArgs: string[], options: BrokerOptions, inMemory: boolean): Promise<BrokerProcess> {
  const dataDir = options.dataDir ?? mkdtempSync(join(tmpdir(), 'springhare-bench-'));
  const [port, management, stomp, webStomp] = await Promise.all([freePort(), freePort(), freePort(), freePort()]);
  const flags = {
    port,
    'management-port': management,
    'stomp-port': stomp,
    'web-stomp-port': webStomp,
  };
  const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
  args.push(inMemory ? '--memory' : `--data-dir=${dataDir}`);
  const server = new Tethered([process.execPath, ...nodeArgs, 'dist/cli/src/main.js', 'broker', ...args]);
  const close = async (): Promise<void> => {
    await server.end('SIGTERM');
    if (!options.dataDir) rmSync(dataDir, { recursive: true });
  };
  try {
    await server.prints(/amqp:\/\//);
  } catch (error) {
    await close();
    throw error;
  }
  const url = `amqp://guest:guest@127.0.0.1:${port}`;
  return new BrokerProcess(
    url,
    `http://127.0.0.1:${management}`,
    stomp,
    `ws://127.0.0.1:${webStomp}/ws`,
    server.pid,
    close,
  );
}
