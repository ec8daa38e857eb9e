import { onTestFinished } from 'vitest';
import { Tethered } from '../rabbitmq/launcher/process.js';
import { userEnv } from './user-project.js';

/** A user's program, which runs in `cwd` until the test ends. */
export class Running extends Tethered {
  constructor(command: string[], cwd: string, env: NodeJS.ProcessEnv = {}) {
    super(['sh', '-c', 'cd "$0" && exec "$@"', cwd, ...command], { ...userEnv, NO_COLOR: '1', ...env });
    onTestFinished(() => this.end('SIGKILL'));
  }
}

/** Resolves to the status. No connection is kept, since the server may restart. */
export async function postJson(url: string, body: object, headers: Record<string, string> = {}): Promise<number> {
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', connection: 'close', ...headers },
    body: JSON.stringify(body),
  });
  await response.arrayBuffer();
  return response.status;
}
