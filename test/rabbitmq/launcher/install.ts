import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

/** `conda` is RabbitMQ 4.2 from conda-forge; `debian` is the system's apt package, 3.10 on Debian 12. */
export type Distribution = 'conda' | 'debian';

export interface Install {
  /** The folder of `rabbitmq-server` and `rabbitmqctl`. */
  scripts: string;
  /** The folder of `erl` and `epmd`. */
  erlang: string;
}

const condaVersion = '4.2.5';
const cache = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'springhare');

/** Finds a RabbitMQ, fetching it into the user's cache folder the first time. */
export function install(distribution: Distribution): Install {
  return distribution === 'conda' ? fromConda() : fromDebian();
}

function fromConda(): Install {
  const prefix =
    process.env.TEST_RABBITMQ_INSTALL ??
    cached(`rabbitmq-${condaVersion}`, (folder) => {
      const args = ['create', '-y', '-q', '-p', folder, '-c', 'conda-forge', `rabbitmq-server=${condaVersion}`];
      run('micromamba', args, cache, 'Install it, or set TEST_RABBITMQ_INSTALL to a conda prefix with RabbitMQ.');
    });
  const scripts = join(prefix, 'lib/rabbitmq/sbin');
  if (!existsSync(scripts)) throw new Error(`${prefix} holds no RabbitMQ: ${scripts} is missing.`);
  return { scripts, erlang: join(prefix, 'bin') };
}

// The packages are unpacked, not installed: that needs no root and starts no system service.
function fromDebian(): Install {
  const root = cached('rabbitmq-debian', (folder) => {
    const cure = "Debian's RabbitMQ can only be fetched on Debian.";
    mkdirSync(folder);
    const skipped = ['recommends', 'suggests', 'conflicts', 'breaks', 'replaces', 'enhances'].map((it) => `--no-${it}`);
    const needed = run('apt-cache', ['depends', '--recurse', ...skipped, 'rabbitmq-server'], folder, cure);
    const erlang = needed.split('\n').filter((line) => line.startsWith('erlang-'));
    run('apt-get', ['download', '-qq', 'rabbitmq-server', ...erlang], folder, cure);
    for (const archive of readdirSync(folder)) {
      run('dpkg-deb', ['--extract', archive, '.'], folder, cure);
      rmSync(join(folder, archive));
    }
    // Debian's start script has its folder written in, and ignores ERL_ROOTDIR.
    const erl = join(folder, 'usr/lib/erlang/bin/erl');
    writeFileSync(erl, readFileSync(erl, 'utf8').replaceAll('=/usr/lib/erlang', `="${folder}/usr/lib/erlang"`));
  });
  const releases = join(root, 'usr/lib/rabbitmq/lib');
  return {
    scripts: join(releases, readdirSync(releases)[0]!, 'sbin'),
    erlang: join(root, 'usr/lib/erlang/bin'),
  };
}

function cached(name: string, fill: (folder: string) => void): string {
  const folder = join(cache, name);
  const marker = join(folder, '.complete');
  if (!existsSync(marker)) {
    console.error(`Fetching ${name} into ${cache}, once.`);
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(cache, { recursive: true });
    fill(folder);
    writeFileSync(marker, '');
  }
  return folder;
}

function run(command: string, args: string[], cwd: string, cureIfMissing: string): string {
  try {
    return execFileSync(command, args, { cwd, encoding: 'utf8', stdio: 'pipe' });
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== 'ENOENT') throw cause;
    throw new Error(`Fetching RabbitMQ needs \`${command}\`, which is not on the PATH. ${cureIfMissing}`, { cause });
  }
}
