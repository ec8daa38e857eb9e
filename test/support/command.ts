import { execFile } from 'node:child_process';
import { resolve } from 'node:path';

export const tsc = resolve('node_modules/.bin/tsc');

/** Runs a program to its end. The output is stdout followed by stderr. */
export function run(command: string[], cwd = '.', env = process.env): Promise<{ ok: boolean; output: string }> {
  return new Promise((done) => {
    execFile(command[0]!, command.slice(1), { cwd, env, timeout: 220_000 }, (error, stdout, stderr) =>
      done({ ok: !error, output: stdout + stderr || (error?.message ?? '') }),
    );
  });
}
