import { expect, it } from 'vitest';
import { printable, printableLine } from '../src/index.js';

const text = 'é\n\t\r\u001b[2J\u009b\u2028\u202e';

it('escapes whatever starts a line, steers a terminal or reorders text', () => {
  expect(printableLine(text)).toBe('é\\u000a\\u0009\\u000d\\u001b[2J\\u009b\\u2028\\u202e');
});

it('can keep line feeds and tabs, and leaves JSON meaning the same', () => {
  expect(printable(text)).toBe('é\n\t\\u000d\\u001b[2J\\u009b\\u2028\\u202e');
  expect(JSON.parse(printable(JSON.stringify({ text }, null, 2)))).toEqual({ text });
});
