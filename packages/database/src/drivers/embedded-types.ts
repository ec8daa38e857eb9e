import { isDate } from '#conventions';

type Serializers = Record<number, (value: unknown) => string>;

const [BYTEA, BIGINT, TEXT, VARCHAR, JSON_TEXT, JSONB] = [17, 20, 25, 1043, 114, 3802];
const [DATE, TIMESTAMP, TIMESTAMPTZ] = [1082, 1114, 1184];

function parseTime(text: string): Date | number {
  return text.endsWith('infinity') ? Number(text.replace('i', 'I')) : new Date(text);
}

/** As pg gives them, so that code which passes its tests here works on a server. */
export const PARSERS = {
  [BYTEA]: (text: string): Buffer => Buffer.from(text.slice(2), 'hex'),
  [BIGINT]: (text: string): string => text,
  [DATE]: (text: string): Date => new Date(`${text}T00:00`),
  // Under Jest, PGlite runs in another realm, whose dates and objects a test would not recognise.
  [TIMESTAMP]: parseTime,
  [TIMESTAMPTZ]: parseTime,
  [JSON_TEXT]: (text: string): unknown => JSON.parse(text),
  [JSONB]: (text: string): unknown => JSON.parse(text),
};

/** As pg writes it. A column without a time zone ignores the offset, and is read back as local time. */
function inLocalTime(date: Date): string {
  const ahead = -date.getTimezoneOffset();
  const offset = new Date(Math.abs(ahead) * 60_000).toISOString().slice(11, 16);
  return new Date(date.getTime() + ahead * 60_000).toISOString().replace('Z', (ahead < 0 ? '-' : '+') + offset);
}

/** PGlite's own serializers, for the dates of any realm. */
export function takingAnyDate(own: Serializers): Serializers {
  const entries = [TEXT, VARCHAR, DATE, TIMESTAMP, TIMESTAMPTZ].map((type) => [
    type,
    (value: unknown) => own[type]?.(isDate(value) ? inLocalTime(value) : value),
  ]);
  return Object.fromEntries(entries);
}
