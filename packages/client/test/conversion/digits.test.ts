import 'reflect-metadata';
import { Expose, Transform, Type } from 'class-transformer';
import { IsNotEmpty, IsString } from 'class-validator';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { readHeaderAs } from '../../src/conversion/header.js';
import { json, setUp } from './support.js';

const { read } = setUp();

class Line {
  @Type(() => String) text!: string;
  @Type(() => Number) number!: number;
  @Expose() textByMetadata!: string;
  @Expose() numberByMetadata!: number;
  @Expose({ name: 'unit_price' }) @Type(() => String) unitPrice!: string;
  @Type(() => String) texts!: string[];
}

class Invoice {
  @Type(() => Line) lines!: Line[];
}

const field = (name: string, written: string) =>
  read(json(`{"lines":[{"text":1.10},{"${name}":${written}}]}`), Invoice).lines[1][name];

const INEXACT = [
  '12345678901234567.89',
  '99999999999999.99',
  '70000000.00133041',
  '94794074664673.87',
  '833192016527196.88',
  '0.3333333333333333333333333333',
  '9007199254740993.0',
  '9007199254740993',
  '1152921504606846976',
  '1E+400',
  '1e-400',
];

it.each(['19.90', '1E-8', '0.00', '-5.0', '20', '0.5', ...INEXACT])(
  'gives a string field the digits of %s',
  (written) => {
    expect([field('text', written), field('textByMetadata', written)]).toEqual([written, written]);
    expect(field('texts', `[${written},null,"1.0"]`)).toEqual([written, null, '1.0']);
    expect(read(json(`{"unit_price":${written}}`), Line).unitPrice).toBe(written);
    expect(read(json(`[${written}]`), [String])).toEqual([written]);
  },
);

it.each(INEXACT)('fails a number field for %s, and keeps its digits where nothing is declared', (written) => {
  for (const name of ['number', 'numberByMetadata'])
    expect(() => field(name, written)).toThrow(new RegExp(`payload.lines\\[1\\].${name} .* without losing digits`));
  expect(() => field('number', `"${written}"`)).toThrow(/without losing digits/);
  expect(() => read(json(written), Number)).toThrow(/without losing digits/);
  expect(String(field('undeclared', written))).toBe(written);
  expect(String(read(json(`{"a":[${written}]}`)).a[0])).toBe(written);
});

it.each([
  '19.90',
  '90.000000000',
  '19.900000000000000000000',
  '0.30000000000000004',
  '0.10000000000000001',
  '8.199999999999999',
  '1772600767.1229999',
  '0.1000000000000000055511151231257827021181583404541015625',
  '200.00003051757812',
  '1.7976931348623157E308',
  '4.9E-324',
  '0E-400',
  '2.82879384806159008E17',
])('reads %s as a number', (written) => {
  expect([field('number', written), field('undeclared', written)]).toEqual([Number(written), Number(written)]);
});

it('reads any double as a number, however a sender prints it', () => {
  fc.assert(
    fc.property(fc.double({ noNaN: true, noDefaultInfinity: true }), (number) => {
      for (const written of [number.toExponential(), number.toExponential(16), number.toExponential(25)])
        expect(read(json(`[${written}]`))[0] === number).toBe(true);
    }),
    { seed: 12, numRuns: 2000 },
  );
});

it('never changes a decimal, and never takes a string for one', () => {
  const decimal = fc.stringMatching(/^-?(0|[1-9]\d{0,20})\.\d{1,20}$/);
  fc.assert(
    fc.property(decimal, fc.string(), (written, noise) => {
      const note = `${noise}\\"${written}`;
      const line = read(json(`{"note":${JSON.stringify(note)},"text":${written},"free":${written}}`), Line);
      expect([line.note, line.text]).toEqual([note, written]);
      const places = written.replace(/0+$/, '').length - written.indexOf('.') - 1;
      const trimmed = (text) => text.replace(/^-(?=[0.]+$)/, '').replace(/\.?0*$/, '');
      if (typeof line.free === 'string') expect(line.free).toBe(written);
      else {
        const printed = [
          line.free.toFixed(places),
          line.free.toLocaleString('en', { useGrouping: false, maximumFractionDigits: 20 }),
        ];
        expect(printed.map((text) => trimmed(text.includes('.') ? text : `${text}.`))).toContain(trimmed(written));
      }
    }),
    { seed: 12, numRuns: 2000 },
  );
});

it('leaves a number to the rule that is there to refuse it, and to no other', () => {
  class Ruled {
    @IsString() name!: string;
    @IsNotEmpty() amount!: string;
  }
  for (const written of ['20', '19.90'])
    expect({ ...read(json(`{"name":${written},"amount":${written}}`), Ruled) }).toEqual({
      name: Number(written),
      amount: written,
    });
});

it('does not round for a transform, nor take blank text for 0', () => {
  class Defaulted {
    @Type(() => Number) @Transform(({ value }) => value ?? 0) id!: number;
  }
  expect(() => read(json('{"id":9007199254740993}'), Defaulted)).toThrow(/payload.id .* without losing digits/);
  expect(() => field('number', '" 9007199254740993"')).toThrow(/without losing digits/);
  expect(() => field('number', '""')).toThrow(/cannot be read as a number/);
});

it('keeps two documents apart when a transform reads one within the other', () => {
  class Envelope {
    @Transform(({ value }) => read(json(value), Line)) inner!: Line;
    @Type(() => String) after!: string;
  }
  const envelope = read(json('{"inner":"{\\"text\\":1.50}","after":2.50}'), Envelope);
  expect([envelope.inner.text, envelope.after]).toEqual(['1.50', '2.50']);
});

it('accepts no decimal that JSON.parse refuses', () => {
  for (const body of [
    '{0.12345678901234567890:1}',
    '00.12345678901234567890',
    '1.2345678901234567890.1',
    '.12345678901234567890',
  ])
    expect(() => read(json(body))).toThrow(/not valid JSON/);
});

it('reads a header as its declared type, and never rounds it', () => {
  const header = (value, type) => readHeaderAs('h', type)!(json('', { h: value }));
  const decimal = (digits, places) => ({ '!': 'decimal', value: { digits, places } });
  expect([decimal(1990, 2), decimal(-5, 3), decimal(7, 0)].map((value) => header(value, String))).toEqual([
    '19.90',
    '-0.005',
    '7',
  ]);
  expect([header(decimal(1990, 2), Number), header(7, BigInt), header(9007199254740993n, String)]).toEqual([
    19.9,
    7n,
    '9007199254740993',
  ]);
  expect(header('2026-03-04T05:06:07', Date)).toEqual(new Date('2026-03-04T05:06:07Z'));
  for (const value of [9007199254740993n, '9007199254740993'])
    expect(() => header(value, Number)).toThrow(/header "h" .* without losing digits/);
});
