import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { run } from '../support/command.js';

const DIRECTIVE = /\/\/ @ts-expect-error (.+)/;
const read = (name: string) => readFileSync(join('test/types', name), 'utf8');

/** Each mistake gets its error from `tsc`, and nothing else gets any. `config` is laid over the project's. */
export async function expectMistakesRefused(tsc: string, config: { extends: string; include?: string[] }) {
  // Inside the checkout, 'springhare' resolves to the package itself.
  mkdirSync('.build', { recursive: true });
  const folder = mkdtempSync('.build/types-');
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const lines = read('mistakes.ts').split('\n');
  writeFileSync(join(folder, 'mistakes.ts'), lines.map((line) => line.replace(DIRECTIVE, '')).join('\n'));
  for (const name of ['shared.ts', 'correct.ts']) writeFileSync(join(folder, name), read(name));
  const include = ['*.ts', ...(config.include ?? [])];
  const compilerOptions = { noEmit: true, noErrorTruncation: true };
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ extends: config.extends, include, compilerOptions }));

  const { output } = await run([tsc, '--pretty', 'false'], folder);
  const errors = output.split(/^(?=\S)/m);
  const mistakes = lines.flatMap((line, index) => {
    const [, says] = DIRECTIVE.exec(line) ?? [];
    return says ? { place: `mistakes.ts(${index + 2},`, says } : [];
  });
  expect(mistakes.length).toBeGreaterThan(30);
  expect.soft(errors.filter((error) => !mistakes.some(({ place }) => error.startsWith(place)))).toEqual([]);
  for (const { place, says } of mistakes)
    expect.soft(errors.filter((error) => error.startsWith(place)).join(''), place).toContain(says);
}
