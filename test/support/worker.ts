import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { onTestFinished } from 'vitest';

export interface WorkerOptions {
  /** The source of the handler, a function of the payload. `say(text)` prints a line at once. */
  handler: string;
  /** What the handler takes, where that is not the payload alone. */
  parameters?: string[];
  /** Code that runs once the listener has started. */
  afterStart?: string;
  client?: object;
  listener?: object;
}

/** A process of its own that listens on `queue` with the built client. */
export function startWorker(url: string, queue: string, options: WorkerOptions) {
  const { handler, parameters = ['payload'], afterStart = '', client, listener } = options;
  const source = `
    import { writeSync } from 'node:fs';
    import { setTimeout as sleep } from 'node:timers/promises';
    import { ConnectionFactory, ListenerContainer } from 'springhare';
    const [url, queue, client, options] = JSON.parse(process.argv[1]);
    const say = (text) => void writeSync(1, text + '\\n');
    const factory = new ConnectionFactory({ url, ...client });
    const handlers = [{ name: 'worker', invoke: ${handler}, parameters: ${JSON.stringify(parameters.map((kind) => ({ kind })))} }];
    const listener = new ListenerContainer(factory, { id: 'worker', queues: [queue], handlers, ...options });
    process.stdin.on('end', () => factory.close()).resume();
    await listener.start();
    ${afterStart}`;
  const given = JSON.stringify([url, queue, client, listener]);
  const child = spawn(process.execPath, ['--input-type=module', '-e', source, given]);
  onTestFinished(() => void child.kill('SIGKILL'));
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) child[name].on('data', (chunk) => (output[name] += chunk));
  const worker = {
    hasEnded: false,
    ended: once(child, 'close').then(() => {
      worker.hasEnded = true;
    }),
    lines: () => output.stdout.split('\n').slice(0, -1),
    log: () => output.stderr,
    /** Closes it in good order. */
    stop: () => [child.stdin.end(), worker.ended][1],
  };
  return worker;
}
