type Units = Readonly<Record<string, number>>;

const MILLISECONDS: Units = { '': 1, ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
/** As in Spring, a kilobyte is 1024 bytes. */
const BYTES: Units = { '': 1, b: 1, kb: 2 ** 10, kib: 2 ** 10, mb: 2 ** 20, mib: 2 ** 20, gb: 2 ** 30, gib: 2 ** 30 };

function parseAmount(text: string, units: Units): number | undefined {
  const [, digits, unit = ''] = /^([+-]?\d+(?:\.\d+)?)\s*([a-z]*)$/.exec(text.trim().toLowerCase()) ?? [];
  return digits !== undefined && Object.hasOwn(units, unit) ? Number(digits) * (units[unit] as number) : undefined;
}

/** A decimal number with no unit, or `undefined` for any other text. */
export function parseNumber(text: string): number | undefined {
  return parseAmount(text, { '': 1 });
}

/** The milliseconds in text like `250` or `1.5s`, or `undefined`. The caller checks the range. */
export function parseDuration(text: string): number | undefined {
  return parseAmount(text, MILLISECONDS);
}

/** The bytes in text like `4096` or `16MB`, or `undefined`. The caller checks the range. */
export function parseSize(text: string): number | undefined {
  return parseAmount(text, BYTES);
}
