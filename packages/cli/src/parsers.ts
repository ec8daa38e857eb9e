import { InvalidArgumentError } from 'commander';
import { parseDuration, parseSize } from '#conventions';

export function wholeNumber(least = 0, most: number = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    const range = most === Number.MAX_SAFE_INTEGER ? `of ${least} or more` : `from ${least} to ${most}`;
    throw new InvalidArgumentError(`It must be a whole number ${range}.`);
  };
}

function withUnit(parse: (text: string) => number | undefined, hint: string): (text: string) => number {
  return (text) => {
    const amount = parse(text);
    if (amount === undefined || amount < 0) throw new InvalidArgumentError(`Write it like ${hint}.`);
    return Math.round(amount);
  };
}

export const milliseconds = withUnit(parseDuration, '500ms, 30s, 5m, 2h or 1d');

export const bytes = withUnit(parseSize, '4096, 64KB, 16MB or 2GB');

export function repeatable(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
