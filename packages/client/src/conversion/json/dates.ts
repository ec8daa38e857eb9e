// Every form here gives the same date on any machine: one without a zone is in UTC, as it is for Jackson.
import { isDate } from '#conventions';
import { mismatch } from './mismatch.js';
import { withYearFirst } from './named-month.js';

/** As seconds this is the year 5138, and as milliseconds 1973. */
const MOST_SECONDS = 1e11;
/** Past the year 2242, a number of seconds does not hold each microsecond. */
const MOST_EXACT_SECONDS = 2 ** 33;
/** The years 2001 to 2128 in microseconds. As milliseconds they would be valid dates, 30,000 years away. */
const MICROSECONDS = { least: 1e15, most: 5e15 };
const NANOS_PER_MILLI = 1e6;
const LAST_HOUR = 23;

/** What `Date.parse` reads rightly, and fastest. It would take 30 February for 2 March. */
const PLAIN_ISO =
  /^\d{4}-(?:\d\d-(?:[01]\d|2[0-8])|(?!02)\d\d-(?:29|30))T\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-][01]\d:\d\d)$/;
const TIME = String.raw`[T ](\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?`;
const OFFSET = String.raw`Z|UTC|GMT|([+-])([01]\d)(?::?([0-5]\d)(?::?([0-5]\d))?)?`;
const ZONE_ID = String.raw`\[[^\]]+\]`;
/** ISO 8601 and its everyday variants, down to a year alone. */
const YEAR_FIRST = new RegExp(
  String.raw`^(\d{4}|[+-]\d{4,6})(?:[-/](\d\d?)(?:[-/](\d\d?)(?:${TIME})?(?: ?(?:${OFFSET})(?:${ZONE_ID})?)?)?)?$`,
  'i',
);
/** A timestamp in quotes, or one with more digits than a number holds. Shorter ones could be a year, month and day. */
const TIMESTAMP = new RegExp(String.raw`^(-?(?:\d{9,}\.\d+|\d+\.\d{9}|\d{13}))(?:${ZONE_ID})?$`);

export function toDate(value: unknown): Date {
  const date = isDate(value) ? value : new Date(millisOf(value));
  if (!Number.isNaN(date.getTime())) return date;
  const advice = isTimeOfDay(value)
    ? 'A time of day has no date, so declare the field as it is sent'
    : 'Dates travel as ISO 8601 text, as whole milliseconds, or as Jackson writes them';
  throw mismatch(value, 'a valid Date', advice);
}

function millisOf(value: unknown): number {
  if (typeof value === 'string') return millisOfText(value);
  if (typeof value === 'number') {
    if (!Number.isInteger(value)) return millisOfDecimal(String(value));
    return value >= MICROSECONDS.least && value < MICROSECONDS.most ? Number.NaN : value;
  }
  if (!isDateParts(value) || isTimeOfDay(value)) return Number.NaN;
  const [fraction = 0] = value.slice(6);
  // Nanoseconds, unless the sender has turned those off. No clock stops within a microsecond of the second.
  return millisOfParts(value, fraction < 1000 ? fraction : Math.floor(fraction / NANOS_PER_MILLI));
}

/** Whether a list is one of Java's local dates or times, such as `[2026,3,4]`, and not a list of timestamps. */
export function isDateParts(value: unknown): value is number[] {
  if (!Array.isArray(value) || value.length < 2 || value.length > 7 || !value.every(Number.isInteger)) return false;
  return Math.abs(value[0]) < 1e9 && value.slice(1, 3).every((part) => part >= 0 && part < 100);
}

/** `[5,6,7]` is far more often 05:06:07 than a day of the year 5. */
function isTimeOfDay(value: unknown): boolean {
  if (typeof value === 'string') return /^\d\d:\d\d/.test(value);
  return Array.isArray(value) && value.length < 5 && value[0] >= 0 && value[0] <= LAST_HOUR;
}

/** Whether this number may be another time for being written with a point. */
export function needsSpelling(value: number, hasLongNumerals: boolean): boolean {
  const size = Math.abs(value);
  return (size < MOST_SECONDS && Number.isInteger(value)) || (size > MOST_EXACT_SECONDS && hasLongNumerals);
}

/** Jackson writes an `Instant` as seconds with nine decimals. Others write seconds, or milliseconds, as a double. */
export function millisOfDecimal(numeral: string): number {
  const number = Number(numeral);
  if (!/[.e]/i.test(numeral) || (Math.abs(number) >= MOST_SECONDS && !/\.\d{9}$/.test(numeral))) {
    return Math.floor(number);
  }
  // By its digits, since 1.001 * 1000 is below 1001.
  const [whole, fraction = ''] = (/e/i.test(numeral) ? number.toFixed(6) : numeral).split('.');
  const millis = Number(whole + fraction.padEnd(3, '0').slice(0, 3));
  return number < 0 && /[1-9]/.test(fraction.slice(3)) ? millis - 1 : millis;
}

function millisOfText(text: string): number {
  if (PLAIN_ISO.test(text)) return Date.parse(text);
  const parts = YEAR_FIRST.exec(text.trim());
  if (parts) {
    const [fraction = '', sign, hours = 0, minutes = 0, seconds = 0] = parts.slice(7);
    const offset = (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)) * (sign === '-' ? -1000 : 1000);
    const local = parts.slice(1, 7).filter(Boolean).map(Number);
    return millisOfParts(local, Number(fraction.padEnd(3, '0').slice(0, 3))) - offset;
  }
  const timestamp = TIMESTAMP.exec(text)?.[1];
  if (timestamp) return millisOfDecimal(timestamp);
  const reordered = withYearFirst(text.trim());
  return reordered ? millisOfText(reordered) : Number.NaN;
}

function millisOfParts(
  [year = 0, month = 1, day = 1, hour = 0, minute = 0, second = 0]: number[],
  millis: number,
): number {
  const date = new Date(0);
  date.setUTCFullYear(year, month - 1, day);
  const isEndOfDay = hour === LAST_HOUR + 1 && minute + second + millis === 0;
  const isTime = Math.min(hour, minute, second, millis) >= 0 && minute < 60 && second < 60 && millis < 1000;
  if (date.getUTCMonth() !== month - 1 || !isTime || (hour > LAST_HOUR && !isEndOfDay)) return Number.NaN;
  return date.setUTCHours(hour, minute, second, millis);
}
