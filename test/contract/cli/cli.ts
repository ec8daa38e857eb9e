import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { expect, onTestFinished } from 'vitest';

export abstract class Invocation {
  stdout = '';
  stderr = '';
  status: number | null = null;

  /** Ends its input, and waits for it to end. */
  abstract finish(input?: string | Buffer): Promise<this>;

  /** As `finish`, for a run that must succeed. */
  async output(input?: string | Buffer): Promise<string> {
    expect((await this.finish(input)).status, this.stderr).toBe(0);
    return this.stdout;
  }

  async json(input?: string | Buffer): Promise<any> {
    return JSON.parse(await this.output(input));
  }

  protected collect(streams: Record<'stdout' | 'stderr', Readable>): void {
    for (const stream of ['stdout', 'stderr'] as const) {
      streams[stream].setEncoding('utf8').on('data', (text) => {
        this[stream] += text;
      });
    }
  }
}

/** One run of the built `springhare` command, for what needs a process: signals, pipes and ending by itself. */
export class Run extends Invocation {
  readonly child: ChildProcessWithoutNullStreams;
  readonly ended: Promise<this>;

  constructor(args: string[], { env = {}, cwd = '.' } = {}) {
    super();
    this.child = spawn(process.execPath, [resolve('dist/cli/src/main.js'), ...args], { env, cwd });
    this.collect(this.child);
    this.child.stdin.on('error', () => {});
    this.ended = once(this.child, 'close').then(([status]) => Object.assign(this, { status }));
    onTestFinished(() => void this.child.kill('SIGKILL'));
  }

  finish(input: string | Buffer = ''): Promise<this> {
    this.child.stdin.end(input);
    return this.ended;
  }
}
