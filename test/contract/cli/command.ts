import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { vi } from 'vitest';
// The commands load it on first use, which would count against one test's time.
import '#client';
import { run } from '../../../packages/cli/src/program.js';
import type { Api } from '../http/api.js';
import { Invocation, Run } from './cli.js';

/** The command in this process, which loads its modules once. It borrows the standard streams, so run one at a time. */
class InProcess extends Invocation {
  constructor(
    private readonly args: string[],
    private readonly env: Record<string, string>,
  ) {
    super();
  }

  async finish(input: string | Buffer = ''): Promise<this> {
    const streams = { stdin: new PassThrough().end(input), stdout: new PassThrough(), stderr: new PassThrough() };
    this.collect(streams);
    for (const [name, value] of Object.entries(this.env)) vi.stubEnv(name, value);
    const spies = Object.entries(streams).map(([name, stream]) =>
      vi.spyOn(process, name as 'stdin', 'get').mockReturnValue(stream as any),
    );
    try {
      await run(this.args);
      this.status = Number(process.exitCode ?? 0);
    } finally {
      process.exitCode = undefined;
      for (const spy of spies) spy.mockRestore();
      vi.unstubAllEnvs();
    }
    await Promise.all([streams.stdout, streams.stderr].map((stream) => once(stream.end(), 'end')));
    return this;
  }
}

/** The command, aimed at the test's own vhost. */
export function commandFor(api: Api) {
  const env = () => ({ RABBITMQ_URL: api.amqpUrl, RABBITMQ_MANAGEMENT_URL: api.target.managementUrl });
  return Object.assign((...args: string[]) => new InProcess(args, env()), {
    spawn: (...args: string[]) => new Run(args, { env: env() }),
  });
}
