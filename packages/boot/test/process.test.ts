import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { run } from './support.js';

/** Under tsx, which records no types. */
function startProgram(name: string) {
  const file = join(import.meta.dirname, 'fixtures/programs', name);
  const child = spawn(process.execPath, ['--import', 'tsx', file]);
  onTestFinished(() => void child.kill('SIGKILL'));
  const program = { child, output: '', exit: once(child, 'close') };
  child.stdout.on('data', (chunk) => {
    program.output += chunk;
  });
  return program;
}

it.each(['SIGTERM', 'SIGINT'] as const)(
  'works from explicit types, and on %s finishes its work and exits',
  async (signal) => {
    const program = startProgram('explicit.ts');
    await expect.poll(() => program.output, { timeout: 60_000 }).toContain('began');
    program.child.kill(signal);
    expect(await program.exit).toEqual([0, null]);
    expect(program.output).toBe('began Job 7\nfinished\nstopped\n');
  },
  90_000,
);

it('says what to add where types are neither recorded nor given', async () => {
  const program = startProgram('implicit.ts');
  await program.exit;
  expect(program.output.trim().split('\n')).toEqual([
    expect.stringMatching(/^MISSING_METADATA Sender's constructor, parameter 1,.*tsx.*@Autowired\(TheClass\)/),
    expect.stringMatching(/^MISSING_METADATA Worker.work\(\), parameter 1,.*tsx.*@Payload\(TheClass\)/),
  ]);
}, 90_000);

it('shares one signal listener among applications, and removes it with the last', async () => {
  const before = process.listenerCount('SIGTERM');
  const apps = [await run([], {}, { shutdownHooks: true }), await run([], {}, { shutdownHooks: true })];
  expect(process.listenerCount('SIGTERM')).toBe(before + 1);
  for (const app of apps) await app.close();
  expect(process.listenerCount('SIGTERM')).toBe(before);
});

it('works from a contract alone', async () => {
  const program = startProgram('contracts.ts');
  expect(await program.exit).toEqual([0, null]);
  expect(program.output).toBe('Quote { cents: 10 }\n');
}, 90_000);
