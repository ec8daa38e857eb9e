import { type ChildProcess, spawn } from 'node:child_process';
import type { Readable } from 'node:stream';

// The subshell waits on a pipe that closes when the program or this process ends, and then kills the program's group.
const TETHER = 'exec 3<&0; (trap "" TERM; read _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-';

/**
 * A Node program that cannot outlive this process, even a killed one. Left behind, a service would connect to the next
 * broker on its port, and take messages with its old code.
 */
export class Child {
  /** Resolves to how it ended, as in `status 1`. */
  readonly ended: Promise<string>;
  private readonly child: ChildProcess;

  constructor(args: string[], env: NodeJS.ProcessEnv, stdout: 'inherit' | 'pipe') {
    // Windows ends a process's children by itself.
    this.child =
      process.platform === 'win32'
        ? spawn(process.execPath, args, { env, stdio: ['ignore', stdout, 'inherit'] })
        : spawn('/bin/sh', ['-c', TETHER, 'sh', process.execPath, ...args], {
            env,
            stdio: ['pipe', stdout, 'inherit'],
            detached: true,
          });
    this.ended = new Promise((resolve) => {
      this.child.once('error', (error) => resolve(error.message));
      this.child.once('exit', (status, signal) => resolve(signal ?? `status ${status}`));
    });
  }

  get stdout(): Readable {
    return this.child.stdout as Readable;
  }

  /** Sends SIGTERM, and SIGKILL after `grace` milliseconds. Resolves to whether SIGTERM was enough. */
  async stop(grace: number): Promise<boolean> {
    let killed = false;
    const timer = setTimeout(() => {
      killed = this.child.kill('SIGKILL');
    }, grace);
    this.child.kill('SIGTERM');
    await this.ended;
    clearTimeout(timer);
    return !killed;
  }
}
