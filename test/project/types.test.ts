import { test } from 'vitest';
import { tsc } from '../support/command.js';
import { expectMistakesRefused } from '../types/compile.js';

test('TypeScript 7 refuses each ordinary mistake, and compiles the correct programs', () =>
  expectMistakesRefused(tsc, { extends: '../../tsconfig.json' }));
