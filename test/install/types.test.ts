import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { onTestFinished, test } from 'vitest';
import { expectMistakesRefused } from '../types/compile.js';
import { succeed } from './user-project.js';

test('against the built package, TypeScript 5 refuses each mistake, and compiles the correct programs and the samples', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'springhare-typescript-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'package.json'), '{}');
  await succeed(['npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', 'typescript@5'], folder);
  await expectMistakesRefused(join(folder, 'node_modules/.bin/tsc'), {
    extends: '../../tsconfig.base.json',
    include: globSync('samples/**/*.ts', { ignore: '**/*.test.ts', absolute: true }),
  });
});
