import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Host } from './host.js';
import type { Distribution } from './install.js';
import { freePort } from './ports.js';
import { Tethered } from './process.js';

export interface NodeOptions {
  /** Default: `conda`, which is RabbitMQ 4.2. */
  distribution?: Distribution;
  /** More settings for `rabbitmq.conf`. */
  config?: Record<string, string | number | boolean>;
  /** Default: management, STOMP, Web STOMP and the consistent-hash exchange. A node starts sooner with none. */
  plugins?: string[];
  /** Flags for the Erlang VM. The default turns off busy waiting, which starves other processes on a small machine. */
  erlangFlags?: string;
}

const defaultPlugins = ['management', 'stomp', 'web_stomp', 'consistent_hash_exchange'].map((it) => `rabbitmq_${it}`);
const noBusyWaiting = '+sbwt none +sbwtdcpu none +sbwtdio none';

type Ports = Record<'amqp' | 'management' | 'stomp' | 'webStomp' | 'distribution', number>;

/** One RabbitMQ node on loopback. Its ports and data stay the same across restarts. */
export class RabbitNode {
  readonly port: number;
  readonly url: string;
  readonly managementUrl: string;
  readonly stompPort: number;
  readonly webStompUrl: string;
  private readonly env: NodeJS.ProcessEnv;
  private server?: Tethered;

  private constructor(
    host: Host,
    /** The Erlang node name, as `rabbitmqctl` and the HTTP API show it. */
    readonly name: string,
    ports: Ports,
    options: NodeOptions,
  ) {
    this.port = ports.amqp;
    this.url = `amqp://guest:guest@127.0.0.1:${ports.amqp}`;
    this.managementUrl = `http://127.0.0.1:${ports.management}`;
    this.stompPort = ports.stomp;
    this.webStompUrl = `ws://127.0.0.1:${ports.webStomp}/ws`;

    const folder = join(host.folder, name);
    const plugins = options.plugins ?? defaultPlugins;
    mkdirSync(folder);
    writeFileSync(join(folder, 'plugins'), `[${plugins.join(',')}].\n`);
    const settings = Object.entries({ ...listeners(ports, plugins), ...options.config });
    writeFileSync(join(folder, 'rabbitmq.conf'), settings.map(([key, value]) => `${key} = ${value}\n`).join(''));
    this.env = {
      ...host.env,
      RABBITMQ_NODENAME: name,
      RABBITMQ_DIST_PORT: String(ports.distribution),
      RABBITMQ_CONFIG_FILE: join(folder, 'rabbitmq.conf'),
      RABBITMQ_ENABLED_PLUGINS_FILE: join(folder, 'plugins'),
      RABBITMQ_MNESIA_BASE: join(folder, 'data'),
      RABBITMQ_LOG_BASE: join(folder, 'log'),
      RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS: options.erlangFlags ?? noBusyWaiting,
      RABBITMQ_CTL_ERL_ARGS: noBusyWaiting,
      // Makes the start script become the VM, so that signals reach the VM itself.
      RUNNING_UNDER_SYSTEMD: 'true',
    };
  }

  static async create(host: Host, name: string, options: NodeOptions): Promise<RabbitNode> {
    const ports = {
      amqp: await freePort(),
      management: await freePort(),
      stomp: await freePort(),
      webStomp: await freePort(),
      distribution: await freePort(),
    };
    return new RabbitNode(host, `${name}@localhost`, ports, options);
  }

  get pid(): number | undefined {
    return this.server?.running ? this.server.pid : undefined;
  }

  /** Starts the node, or starts it again on the same data. Resolves once it accepts connections. */
  async start(): Promise<void> {
    if (!this.server?.running) this.server = new Tethered(['rabbitmq-server'], this.env);
    await this.server.prints(/completed with \d+ plugins/);
  }

  /** Shuts the node down in good order. */
  async stop(): Promise<void> {
    await this.server?.end('SIGTERM');
  }

  /** `kill -9`. */
  async kill(): Promise<void> {
    await this.server?.end('SIGKILL');
  }

  /** Runs `rabbitmqctl` against this node and gives its output. */
  async ctl(...args: string[]): Promise<string> {
    return (await promisify(execFile)('rabbitmqctl', ['--quiet', ...args], { env: this.env })).stdout;
  }
}

// RabbitMQ refuses the settings of a plugin that is not enabled.
function listeners(ports: Ports, plugins: string[]): Record<string, string | number> {
  const ip = '127.0.0.1';
  return {
    'listeners.tcp.default': `${ip}:${ports.amqp}`,
    'distribution.listener.interface': ip,
    ...(plugins.includes('rabbitmq_management') && {
      'management.tcp.ip': ip,
      'management.tcp.port': ports.management,
    }),
    ...(plugins.includes('rabbitmq_stomp') && { 'stomp.listeners.tcp.1': `${ip}:${ports.stomp}` }),
    ...(plugins.includes('rabbitmq_web_stomp') && { 'web_stomp.tcp.ip': ip, 'web_stomp.tcp.port': ports.webStomp }),
  };
}
