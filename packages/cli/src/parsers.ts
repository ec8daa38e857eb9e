import { InvalidArgumentError } from 'commander';

export function wholeNumber(least = 0, most: number = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    const range = most === Number.MAX_SAFE_INTEGER ? `of ${least} or more` : `from ${least} to ${most}`;
    throw new InvalidArgumentError(`It must be a whole number ${range}.`);
  };
}

function withUnit(units: Record<string, number>, hint: string): (text: string) => number {
  return (text) => {
    const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?([a-z]*)$/.exec(text.toLowerCase()) ?? [];
    if (amount === undefined || !Object.hasOwn(units, unit)) throw new InvalidArgumentError(`Write it like ${hint}.`);
    return Math.round(Number(amount) * (units[unit] as number));
  };
}

export const milliseconds = withUnit(
  { '': 1, ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 },
  '500ms, 30s, 5m, 2h or 1d',
);

export const bytes = withUnit(
  { '': 1, b: 1, kb: 1e3, mb: 1e6, gb: 1e9, kib: 2 ** 10, mib: 2 ** 20, gib: 2 ** 30 },
  '4096, 64KiB, 16MiB or 2GB',
);

export function repeatable(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
