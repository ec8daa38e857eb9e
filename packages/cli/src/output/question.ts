import { createInterface } from 'node:readline/promises';
import { printable } from '#conventions';

/** Throws unless the user agrees. Without a terminal there is nobody to ask. */
export async function requireConsent(question: string): Promise<void> {
  if (!process.stdin.isTTY) throw new Error(`${question} Add --yes to go ahead without being asked.`);
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await lines.question(`${printable(question)} [y/N] `).finally(() => lines.close());
  if (!/^y(es)?$/i.test(answer.trim())) throw new Error('Nothing was changed.');
}
