import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import type { Api } from '../http/api.js';

/** One run of the built `springhare` command. */
export class Run {
  readonly child: ChildProcessWithoutNullStreams;
  readonly ended: Promise<this>;
  stdout = '';
  stderr = '';
  status: number | null = null;

  constructor(args: string[], { env = {}, cwd = '.' } = {}) {
    this.child = spawn(process.execPath, [resolve('dist/cli/src/main.js'), ...args], { env, cwd });
    for (const stream of ['stdout', 'stderr'] as const) {
      this.child[stream].setEncoding('utf8').on('data', (text) => {
        this[stream] += text;
      });
    }
    this.child.stdin.on('error', () => {});
    this.ended = once(this.child, 'close').then(([status]) => Object.assign(this, { status }));
    onTestFinished(() => void this.child.kill('SIGKILL'));
  }

  /** Ends its input, and waits for it to end. */
  finish(input: string | Buffer = ''): Promise<this> {
    this.child.stdin.end(input);
    return this.ended;
  }

  /** As `finish`, for a run that must succeed. */
  async output(input?: string | Buffer): Promise<string> {
    expect((await this.finish(input)).status, this.stderr).toBe(0);
    return this.stdout;
  }

  async json(input?: string | Buffer): Promise<any> {
    return JSON.parse(await this.output(input));
  }
}

/** The command, aimed at the test's own vhost. */
export function commandFor(api: Api): (...args: string[]) => Run {
  return (...args) =>
    new Run(args, { env: { RABBITMQ_URL: api.amqpUrl, RABBITMQ_MANAGEMENT_URL: api.target.managementUrl } });
}
