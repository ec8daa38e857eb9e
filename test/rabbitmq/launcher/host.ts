import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { type Distribution, install } from './install.js';
import { freePort } from './ports.js';
import { Tethered } from './process.js';

/** What the nodes of one cluster share: a temporary folder, an Erlang cookie and a port mapper of their own. */
export class Host {
  private constructor(
    readonly folder: string,
    readonly env: NodeJS.ProcessEnv,
    private readonly portMapper: Tethered,
  ) {}

  static async start(distribution: Distribution): Promise<Host> {
    const { scripts, erlang } = install(distribution);
    const folder = mkdtempSync(join(tmpdir(), 'springhare-rabbitmq-'));
    writeFileSync(join(folder, '.erlang.cookie'), randomUUID(), { mode: 0o400 });
    const env = {
      PATH: [scripts, erlang, process.env.PATH].join(delimiter),
      HOME: folder,
      LANG: 'C.UTF-8',
      ERL_EPMD_ADDRESS: '127.0.0.1',
      ERL_EPMD_PORT: String(await freePort()),
      ERL_CRASH_DUMP_SECONDS: '0',
      RABBITMQ_CONF_ENV_FILE: join(folder, 'none'),
      RABBITMQ_ADVANCED_CONFIG_FILE: join(folder, 'none.config'),
    };
    // A node that finds no port mapper starts one as a daemon, which would stay.
    const portMapper = new Tethered(['epmd', '-d'], env);
    await portMapper.prints(/epmd running/);
    return new Host(folder, env, portMapper);
  }

  async close(): Promise<void> {
    await this.portMapper.end('SIGKILL');
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
