import { type ChildProcess, fork } from 'node:child_process';
import type { Call, Outcome } from './worker-main.js';

/** A module's exported functions, as they are called from another process. */
export type Remote<Module> = {
  [Name in keyof Module]: Module[Name] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Promise<Awaited<Result>>
    : never;
};

/** A module that runs in a child process. */
export class Worker<Module> {
  readonly remote = new Proxy({} as Remote<Module>, {
    get: (_, name: string) => (name === 'then' ? undefined : (...args: unknown[]) => this.call(name, args)),
  });
  private readonly child: ChildProcess;
  private readonly exited: Promise<void>;
  private readonly waiting = new Map<number, (outcome: Outcome) => void>();
  private lastId = 0;

  constructor(module: URL, nodeArgs: string[]) {
    const main = new URL('./worker-main.js', import.meta.url);
    this.child = fork(main, [module.href], { execArgv: ['--expose-gc', ...nodeArgs], serialization: 'advanced' });
    this.child.on('message', (outcome: Outcome) => {
      this.waiting.get(outcome.id)?.(outcome);
      this.waiting.delete(outcome.id);
    });
    this.exited = new Promise((resolve) =>
      this.child.once('exit', (status, signal) => {
        for (const [id, settle] of this.waiting) settle({ id, error: `${module.href} ended: ${status ?? signal}` });
        resolve();
      }),
    );
  }

  async close(): Promise<void> {
    // Calls that are still open belong to a run that has already failed.
    this.waiting.clear();
    if (this.child.connected) this.child.disconnect();
    const overdue = setTimeout(() => this.child.kill('SIGKILL'), 10_000);
    await this.exited;
    clearTimeout(overdue);
  }

  private call(name: string, args: unknown[]): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const call: Call = { id: ++this.lastId, name, args };
      this.waiting.set(call.id, ({ result, error }) => (error ? reject(new Error(error)) : resolve(result)));
      this.child.send(call, (error) => error && reject(error));
    });
  }
}
