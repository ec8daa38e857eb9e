import assert from 'node:assert';
import { run } from '../support/command.js';

// A user's shell has none of what npm and vitest set, and the program must not find a broker address in it.
const inherited = Object.entries(process.env).filter(
  ([name]) =>
    !/^(npm_(package|lifecycle|config_local_prefix)|NODE_ENV$|VITEST|RABBITMQ_|SPRING_|DATABASE_URL$)/.test(name),
);
export const userEnv = Object.fromEntries(inherited);

export async function succeed(command: string[], cwd: string, env: NodeJS.ProcessEnv = {}): Promise<string> {
  const { ok, output } = await run(command, cwd, { ...userEnv, ...env });
  assert(ok, `${command.join(' ')}\n${output}`);
  return output;
}
