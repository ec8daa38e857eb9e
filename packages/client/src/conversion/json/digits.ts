/** Parsing a bigint takes more than linear time. Jackson has the same limit. */
export const MAX_DIGITS = 1000;

/** A number holds any 15 digits, unless an exponent takes them out of its range. */
export const SAFE_DIGITS = 15;
/** Enough digits to tell any two numbers apart. */
const FULL_PRECISION = 17;
/** Amounts of money, and of coins, have no more decimals than these. */
const PLACES = { money: 4, coins: 8 };
/** The most that `toPrecision` gives. */
const MOST_PRECISION = 100;
const NUMERAL = /^[+-]?\d+(\.\d+)?(e[+-]?\d+)?$/i;

const significant = (numeral: string): string => numeral.replace(/e.*|\D/gi, '').replace(/^0+|(?<!0)0+$/g, '');

/** Whether the text is a numeral that would not be the same once it was a number. */
export function losesDigits(text: string): boolean {
  const number = Number(text);
  const shortest = String(number);
  const parts = shortest === text ? null : NUMERAL.exec(text);
  if (!parts) return false;
  if (!Number.isFinite(number)) return true;
  const digits = significant(text);
  if (digits === significant(shortest)) return false;
  // An id or an amount that happens to fit would still be printed, and sent on, with other digits.
  const places = parts[2] ? Number.POSITIVE_INFINITY : (parts[1]?.length ?? 1) - 1;
  if (places <= PLACES.money || digits.length > MOST_PRECISION) return true;
  // C and Java print some doubles at more length than they need, as in 0.10000000000000001, and round a tie down.
  const precision = places > PLACES.coins ? digits.length : Math.max(digits.length, FULL_PRECISION);
  return (
    digits !== significant(number.toPrecision(precision)) &&
    `${digits}5` !== significant(number.toPrecision(MOST_PRECISION))
  );
}
