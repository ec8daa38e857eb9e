import { createInterface } from 'node:readline/promises';
import { InvalidArgumentError } from 'commander';
import { printableLine } from '#conventions';

/** Throws unless the user agrees. */
export async function requireConsent(question: string): Promise<void> {
  if (!process.stdin.isTTY)
    throw new InvalidArgumentError(
      `${question} There is no terminal to ask on, so nothing was changed. Add --yes to go ahead.`,
    );
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const ended = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const answer = await Promise.race([terminal.question(`${printableLine(question)} [y/N] `).catch(() => ''), ended]);
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new Error('Nothing was changed.');
}
