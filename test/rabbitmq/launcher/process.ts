import { type ChildProcess, spawn } from 'node:child_process';

// The subshell waits on a pipe from this process and then kills the command's whole process group. So nothing is left
// behind, even when this process is itself killed.
const tether = 'exec 3<&0; (read _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-';

/** A server process that cannot outlive this one. */
export class Tethered {
  private readonly child: ChildProcess;
  private readonly exited: Promise<void>;
  private output = '';

  constructor(
    private readonly command: string[],
    env: NodeJS.ProcessEnv = process.env,
  ) {
    this.child = spawn('sh', ['-c', tether, 'sh', ...command], { env, detached: true });
    this.exited = new Promise((resolve) => this.child.once('close', () => resolve()));
    for (const stream of [this.child.stdout!, this.child.stderr!])
      stream.on('data', (chunk) => {
        this.output = (this.output + chunk).slice(-16_384);
      });
  }

  get pid(): number {
    return this.child.pid!;
  }

  get running(): boolean {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  /** Resolves once the process has printed `pattern`, and rejects with its output if it ends or stalls first. */
  prints(pattern: RegExp, timeout = 200_000): Promise<RegExpExecArray> {
    return new Promise((resolve, reject) => {
      const finish = (problem?: string): void => {
        const match = pattern.exec(this.output);
        if (!match && !problem) return;
        clearTimeout(timer);
        for (const stream of streams) stream.off('data', check);
        if (match) resolve(match);
        else reject(new Error(`${this.command.join(' ')} ${problem} before it printed ${pattern}:\n${this.output}`));
      };
      const check = (): void => finish();
      const streams = [this.child.stdout!, this.child.stderr!];
      const timer = setTimeout(finish, timeout, `ran for ${timeout} ms`);
      for (const stream of streams) stream.on('data', check);
      this.exited.then(() => finish('ended'));
      check();
    });
  }

  async end(signal: 'SIGTERM' | 'SIGKILL'): Promise<void> {
    this.child.kill(signal);
    await this.exited;
  }
}
