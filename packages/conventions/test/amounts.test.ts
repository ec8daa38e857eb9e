import { expect, it } from 'vitest';
import { parseDuration, parseNumber, parseSize } from '../src/index.js';

it('reads sizes in powers of 1024, however the unit is spelt', () => {
  const sizes = ['4096', '7B', '1.5kb', '16MB', ' 16 MiB ', '2GB'];
  expect(sizes.map(parseSize)).toEqual([4096, 7, 1536, 2 ** 24, 2 ** 24, 2 ** 31]);
});

it('reads durations as milliseconds', () => {
  const durations = ['250', '5ms', '1.5s', '2M', '1 h', '1d'];
  expect(durations.map(parseDuration)).toEqual([250, 5, 1500, 120_000, 3_600_000, 86_400_000]);
});

it.each(['', 'MB', '1,5s', '1e3', '0x10', '5 constructor', '1s 2ms'])('reads nothing in "%s"', (text) => {
  expect([parseNumber(text), parseDuration(text), parseSize(text)]).toEqual([undefined, undefined, undefined]);
});

it("refuses another kind's unit", () => {
  expect([parseNumber('5s'), parseDuration('5MB'), parseSize('5m')]).toEqual([undefined, undefined, undefined]);
});
