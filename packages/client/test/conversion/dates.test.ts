import 'reflect-metadata';
import { Transform, Type } from 'class-transformer';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { json, setUp } from './support.js';

const { read } = setUp();

class Visit {
  @Type(() => Date) at!: Date;
  @Type(() => Date) all!: Date[];
  @Type(() => Date) byName!: Map<string, Date>;
}

/** As tsx compiles it, with no emitted metadata. */
class Bare {}
for (const key of ['at', 'all']) Type(() => Date)(Bare.prototype, key);

const dateIn = (written: string, type: any = Visit) => read(json(`{"price":1.50,"at":${written}}`), type).at;

const FORMS = [
  ['1772600767123', '2026-03-04T05:06:07.123Z'],
  ['5', '1970-01-01T00:00:00.005Z'],
  ['1772600767.123456000', '2026-03-04T05:06:07.123Z'],
  ['1772600767.123999999', '2026-03-04T05:06:07.123Z'],
  ['1772600767.000000000', '2026-03-04T05:06:07.000Z'],
  ['253402300799.000000000', '9999-12-31T23:59:59.000Z'],
  ['253402300799.999000000', '9999-12-31T23:59:59.999Z'],
  ['-62135596800.000000000', '0001-01-01T00:00:00.000Z'],
  ['-0.000500000', '1969-12-31T23:59:59.999Z'],
  ['5.000000000', '1970-01-01T00:00:05.000Z'],
  ['1.001000000', '1970-01-01T00:00:01.001Z'],
  ['0.0', '1970-01-01T00:00:00.000Z'],
  ['1E-9', '1970-01-01T00:00:00.000Z'],
  ['1772600767.0', '2026-03-04T05:06:07.000Z'],
  ['1.772600767123E9', '2026-03-04T05:06:07.123Z'],
  ['1.772600767123E12', '2026-03-04T05:06:07.123Z'],
  ['1772600767123.5', '2026-03-04T05:06:07.123Z'],
  ['"1772600767.123456000"', '2026-03-04T05:06:07.123Z'],
  ['"1772600767123"', '2026-03-04T05:06:07.123Z'],
  ['[2026,3]', '2026-03-01T00:00:00.000Z'],
  ['[2026,3,4]', '2026-03-04T00:00:00.000Z'],
  ['[2026,3,4,5,6]', '2026-03-04T05:06:00.000Z'],
  ['[2026,3,4,5,6,7]', '2026-03-04T05:06:07.000Z'],
  ['[2026,3,4,5,6,7,123456000]', '2026-03-04T05:06:07.123Z'],
  ['[2026,3,4,5,6,7,123]', '2026-03-04T05:06:07.123Z'],
  ['[1,1,1,0,0]', '0001-01-01T00:00:00.000Z'],
  ['"2026-03-04T05:06:07.123456Z"', '2026-03-04T05:06:07.123Z'],
  ['"2026-03-31T05:06:07.123Z"', '2026-03-31T05:06:07.123Z'],
  ['"2026-03-04"', '2026-03-04T00:00:00.000Z'],
  ['"2026-03"', '2026-03-01T00:00:00.000Z'],
  ['"2026-03-04T05:06"', '2026-03-04T05:06:00.000Z'],
  ['"2026-03-04T05:06:07"', '2026-03-04T05:06:07.000Z'],
  ['"2026-03-04T05:06:07.1"', '2026-03-04T05:06:07.100Z'],
  ['"2026-03-04 05:06:07"', '2026-03-04T05:06:07.000Z'],
  ['"2026/03/04 05:06:07"', '2026-03-04T05:06:07.000Z'],
  ['"2026-03-04T05:06:07.123+00:00"', '2026-03-04T05:06:07.123Z'],
  ['"2026-03-04T05:06:07.123+0530"', '2026-03-03T23:36:07.123Z'],
  ['"2026-03-04T05:06:07-03"', '2026-03-04T08:06:07.000Z'],
  ['"2026-03-04T06:06:07+01:00[Europe/Berlin]"', '2026-03-04T05:06:07.000Z'],
  ['"2026-03-04T05:06Z[UTC]"', '2026-03-04T05:06:00.000Z'],
  ['"1850-01-01T00:53:28+00:53:28"', '1850-01-01T00:00:00.000Z'],
  ['"+33651-07-14T03:19:27.123+00:00"', '+033651-07-14T03:19:27.123Z'],
  ['"-1192-05-12"', '-001192-05-12T00:00:00.000Z'],
  ['"Wed, 04 Mar 2026 05:06:07 GMT"', '2026-03-04T05:06:07.000Z'],
  ['"Wed Mar 04 2026 06:06:07 GMT+0100 (Central European Standard Time)"', '2026-03-04T05:06:07.000Z'],
  ['"Mar 4 2026 5:06 PM -0500"', '2026-03-04T22:06:00.000Z'],
  ['"Wed Mar 04 05:06:07 UTC 2026"', '2026-03-04T05:06:07.000Z'],
  ['"4 September 2026"', '2026-09-04T00:00:00.000Z'],
  ['"Mar 4, 2026, 5:06:07 PM"', '2026-03-04T17:06:07.000Z'],
];

describe.each(['UTC', 'America/Los_Angeles', 'Asia/Kathmandu'])('on a machine in %s', (zone) => {
  it('reads every form as the same date', () => {
    vi.stubEnv('TZ', zone);
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(new Date(1e12).getTimezoneOffset() === 0).toBe(zone === 'UTC');
    for (const type of [Visit, Bare])
      expect(FORMS.map(([written]) => [written, dateIn(written, type).toISOString()])).toEqual(FORMS);
  });
});

it.each([
  ['"2026-02-30"', 'a valid Date'],
  ['"2026-02-30T00:00:00.000Z"', 'a valid Date'],
  ['"2026-03-04T05:61"', 'a valid Date'],
  ['"03/04/2026"', 'a valid Date'],
  ['"20260304"', 'a valid Date'],
  ['"order 1"', 'a valid Date'],
  ['"marketing 2026"', 'a valid Date'],
  ['"30 Feb 2026"', 'a valid Date'],
  ['"Wed Mar 04 13:06:07 CST 2026"', 'a valid Date'],
  ['"2026-03-04T05:06:07+99"', 'a valid Date'],
  ['1772600767123456', 'a valid Date'],
  ['[2026,13,4]', 'a valid Date'],
  ['[999999999,12,31]', 'a valid Date'],
  ['31556889864403199.999999999', 'a valid Date'],
  ['true', 'a valid Date'],
  ['[5,6,7]', 'time of day'],
  ['[5,36]', 'time of day'],
  ['[5,6,7,123000000]', 'time of day'],
  ['"05:06:07"', 'time of day'],
])('refuses %s, naming the field', (written, reason) => {
  for (const type of [Visit, Bare]) expect(() => dateIn(written, type)).toThrow(new RegExp(`payload.at .*${reason}`));
});

it('reads lists and maps of dates, and takes no date for a list', () => {
  const written = '[[2026,3,4],1772582400.000000000,1772582400000,"2026-03-04",null]';
  const day = new Date('2026-03-04');
  for (const type of [Visit, Bare]) {
    expect(read(json(`{"all":${written}}`), type).all).toEqual([day, day, day, day, null]);
    expect(read(json('{"all":[0,1772582400000]}'), type).all).toEqual([new Date(0), day]);
  }
  expect(read(json('{"byName":{"a":1772582400.000000000}}'), Visit).byName).toEqual(new Map([['a', day]]));
  expect(() => read(json('{"all":[2026,3,4]}'), Visit)).toThrow(/payload.all is one date/);
});

it('leaves a form that it does not know to a transform, and to nobody else', () => {
  class Own {
    @Type(() => Date) @Transform(({ value }) => value ?? null) at!: Date;
    @Type(() => Date) @Transform(({ value }) => new Date(value.split('/').reverse().join('-'))) day!: Date;
  }
  expect(() => dateIn('"03/04/2026"', Own)).toThrow(/payload.at .*a valid Date/);
  expect(read(json({ day: '04/03/2026' }), Own).day).toEqual(new Date('2026-03-04'));
});

it('reads a date that is the whole payload, by its declared type or its Java class', () => {
  const day = new Date('2026-03-04');
  expect(read(json('1772582400.000000000'), Date)).toEqual(day);
  expect(read(json('[1772582400.000000000]'), [Date])).toEqual([day]);
  expect(read(json('1772582400.000000000', { __TypeId__: 'java.time.Instant' }))).toEqual(day);
  const list = { __TypeId__: 'java.util.ArrayList', __ContentTypeId__: 'java.time.LocalDate' };
  expect(read(json('[[2026,3,4]]', list))).toEqual([day]);
});

it('reads any instant in each way that Jackson writes it', () => {
  const anyDate = fc.date({ min: new Date(0), max: new Date('9999-12-30'), noInvalidDate: true });
  fc.assert(
    fc.property(anyDate, fc.integer({ min: 0, max: 999 }), fc.integer({ min: -14, max: 14 }), (date, micros, hours) => {
      const nanos = date.getUTCMilliseconds() * 1e6 + micros * 1000;
      const fraction = String(nanos).padStart(9, '0');
      const local = (shift) => `${new Date(+date + shift * 3_600_000).toISOString().slice(0, 19)}.${fraction}`;
      const parts = local(0).split(/\D/).map(Number);
      const offset = `${hours < 0 ? '-' : '+'}${String(Math.abs(hours)).padStart(2, '0')}:00`;
      const forms = [
        `${Math.floor(+date / 1000)}.${fraction}`,
        `[${parts}]`,
        `"${local(0)}"`,
        `"${local(hours)}${offset}"`,
      ];
      for (const written of [...forms, String(+date)]) expect(dateIn(written)).toEqual(date);
    }),
    { seed: 12, numRuns: 1000 },
  );
});
