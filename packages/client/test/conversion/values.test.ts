import 'reflect-metadata';
import { deepStrictEqual } from 'node:assert';
import { inspect } from 'node:util';
import { Exclude, Transform, Type } from 'class-transformer';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { bodyOf, json, setUp } from './support.js';

const { write, read, roundTrip } = setUp();
const HINTS = 'x-springhare-types';

const values = () => ({
  at: new Date(1e12),
  tags: new Set(['a', 'b']),
  stock: new Map([['a', 1]]),
  id: 2n ** 64n,
  photo: Buffer.of(0, 255),
  ratio: Number.NaN,
});

class Line {
  @Type(() => Date) due: Date = new Date(5);
}

describe('values that JSON lacks', () => {
  it('brings them back in a plain object, whose body is what Jackson reads', () => {
    expect(roundTrip(values())).toStrictEqual(values());
    expect(bodyOf(write(values()))).toEqual({
      at: '2001-09-09T01:46:40.000Z',
      tags: ['a', 'b'],
      stock: { a: 1 },
      id: '18446744073709551616',
      photo: 'AP8=',
      ratio: 'NaN',
    });
  });

  it('leaves the payload as it was', () => {
    const payload = { flat: { a: 1 }, nested: values() };
    write(payload);
    expect(payload).toStrictEqual({ flat: { a: 1 }, nested: values() });
  });

  it('brings them back in a class with no decorators', () => {
    class Bare {}
    const bare = Object.assign(new Bare(), values());
    expect(roundTrip(bare)).toStrictEqual(bare);
  });

  it('needs no hints for declared fields, so that other senders are understood too', () => {
    class Declared {
      @Type(() => Date) at!: Date;
      @Type(() => String) tags!: Set<string>;
      @Type(() => Number) stock!: Map<string, number>;
      @Type(() => BigInt) id!: bigint;
      @Type(() => Buffer) photo!: Buffer;
      @Type(() => Number) ratio!: number;
    }
    const declared = Object.assign(new Declared(), values());
    expect(write(declared).properties.headers).toEqual({ __TypeId__: 'Declared' });
    expect(roundTrip(declared)).toStrictEqual(declared);
  });

  it('brings back collections of instances without emitted metadata', () => {
    class Untyped {
      set = new Set([new Line()]);
      map = new Map([['a', new Line()]]);
    }
    for (const key of ['set', 'map']) Type(() => Line)(Untyped.prototype, key);
    const sent = new Untyped();
    sent.map.set('b', new Line());
    sent.set.add(new Line());
    expect(roundTrip(sent)).toStrictEqual(sent);
  });

  it('keeps the dates of an instance that will come back as a plain object', () => {
    expect(roundTrip({ line: new Line() })).toStrictEqual({ line: { due: new Date(5) } });
  });

  it("keeps a subclass's dates, and its secrets, in a field declared with the base class", () => {
    class Special extends Line {
      @Type(() => Date) sent: Date = new Date(7);
      @Exclude() secret = 'x';
    }
    class Holder {
      @Type(() => Line) line: Line = new Special();
    }
    expect({ ...roundTrip(new Holder()).line }).toStrictEqual({ due: new Date(5), sent: new Date(7) });
  });

  it('leaves a field to the transform that reads it', () => {
    class Transformed {
      @Transform(({ value }) => new Map(Object.entries(value)), { toClassOnly: true }) map = new Map();
      @Transform(({ value }) => value ?? null) at?: Date;
    }
    const sent = Object.assign(new Transformed(), { map: new Map([['a', 1]]), at: new Date(3) });
    expect(roundTrip(sent)).toStrictEqual(sent);
  });

  it('brings back any mixture of them', () => {
    const leaf = fc.oneof(
      fc.string(),
      fc.double().filter((number) => !Object.is(number, -0)),
      fc.constantFrom(null, true, 'NaN', '1', '1970-01-01T00:00:00.000Z', 1e20, 2 ** 53, new URL('http://a.test/')),
      fc.date({ noInvalidDate: true }),
      fc.bigInt(),
      fc.uint8Array().chain((bytes) => fc.constantFrom(bytes, Buffer.from(bytes))),
    );
    const key = fc.constantFrom(
      'a',
      'b',
      '0',
      'is',
      'each',
      'at',
      '__proto__',
      'constructor',
      'toString',
      'toJSON',
      '',
    );
    const { value } = fc.letrec((tie) => ({
      entries: fc.array(fc.tuple(key, tie('value')), { maxLength: 4 }),
      value: fc.oneof(
        { maxDepth: 4 },
        leaf,
        fc.array(tie('value'), { maxLength: 10 }),
        fc.array(tie('value'), { maxLength: 3 }).map((items) => new Set(items)),
        tie('entries').map((entries: any) => Object.fromEntries(entries)),
        tie('entries').map((entries: any) => new Map(entries)),
        fc.array(fc.tuple(fc.integer(), tie('value')), { maxLength: 3 }).map((entries) => new Map(entries)),
      ),
    }));
    const roomy = fc
      .record({ value }, { noNullPrototype: true })
      .filter((payload) => inspect(payload, { depth: 9 }).length < 6000);
    fc.assert(
      fc.property(roomy, (payload) => deepStrictEqual(roundTrip(payload), payload)),
      { seed: 1, numRuns: 1000 },
    );
  });

  it('describes a long list or dictionary once', () => {
    const rows = Array.from({ length: 5000 }, (_, index) => ({ at: index % 2 ? new Date(index) : null }));
    const payload = { rows, byId: Object.fromEntries(rows.entries()) };
    expect(write(payload).properties.headers[HINTS]).toBe(
      '{"at":{"rows":{"each":{"at":{"at":{"is":"Date"}}}},"byId":{"each":{"at":{"at":{"is":"Date"}}}}}}',
    );
    deepStrictEqual(roundTrip(payload), payload);
  });

  it('describes a long list of pairs once', () => {
    const pairs = Array.from({ length: 5000 }, (_, index) => [new Date(index), 'label']);
    deepStrictEqual(roundTrip(pairs), pairs);
  });

  it('describes a lone date among many strings', () => {
    const cells = Array.from({ length: 5000 }, (_, index) => (index % 400 ? 'text' : new Date(index)));
    deepStrictEqual(roundTrip(cells), cells);
  });

  it('brings them back inside a field whose type depends on the object', () => {
    class Bare {}
    class Envelope {
      @Type((options) => (options?.object.bare ? Bare : Object)) content = Object.assign(new Bare(), values());
      bare = true;
    }
    expect(roundTrip(new Envelope())).toStrictEqual(new Envelope());
  });

  it('drops hints that were copied from another message', () => {
    const { headers } = write({ at: new Date() }).properties;
    expect(read(write({ at: '2020' }, { headers }))).toEqual({ at: '2020' });
  });

  it.each([
    [new Date(Number.NaN), 'a valid Date'],
    [/a/, 'RegExp'],
    [new TypeError('a'), 'Error'],
    [Promise.resolve(), 'Promise'],
    [new WeakMap(), 'WeakMap'],
    [new Float32Array(1), 'Float32Array'],
    [new ArrayBuffer(1), 'ArrayBuffer'],
    [[1].values(), 'Array Iterator'],
    [Symbol('a'), 'symbol'],
    [new Map([[{}, 1]]), 'keys are not all strings'],
    [Array.from({ length: 5000 }, (_, index) => (index % 2 ? 'text' : new Date())), 'mixed types'],
  ])('refuses what cannot come back, naming the field (%#)', (value, reason) => {
    expect(() => write({ items: [{ value }] })).toThrow(new RegExp(`payload.items\\[0\\].value.*${reason}`));
  });

  it('sends what toJSON gives, and calls no other function', () => {
    class Account {
      password = 'secret';
      toJSON() {
        return { opened: new Date(1) };
      }
    }
    class Job {
      cancelled = false;
      cancel = () => Object.assign(this, { cancelled: true });
    }
    expect(roundTrip({ account: new Account() })).toEqual({ account: { opened: new Date(1) } });
    const job = new Job();
    expect(bodyOf(write(job))).toEqual({ cancelled: false });
    expect(job.cancelled).toBe(false);
  });
});

describe("other senders' big integers", () => {
  it('reads them as bigints, and leaves other numbers and strings alone', () => {
    const body =
      '[9007199254740993, -12345678901234567890,9007199254740991,0.12345678901234566,1e-0000000000000001,"12345678901234567890"]';
    expect(read(json(body))).toEqual([
      9007199254740993n,
      -12345678901234567890n,
      9007199254740991,
      0.12345678901234566,
      0.1,
      '12345678901234567890',
    ]);
  });

  it('follows the declared type, and never rounds', () => {
    class Ids {
      @Type(() => String) text?: string;
      @Type(() => Number) number?: number;
    }
    expect(read(json('{"text":9007199254740993}'), Ids).text).toBe('9007199254740993');
    expect(() => read(json('{"number":9007199254740993}'), Ids)).toThrow(/payload.number .* without losing digits/);
  });

  it('accepts no text that JSON.parse refuses', () => {
    for (const body of [
      '{12345678901234567890:1}',
      '012345678901234567890',
      '[1-12345678901234567890]',
      '--12345678901234567890',
    ]) {
      expect(() => read(json(body))).toThrow(/not valid JSON/);
    }
    expect(() => read(json('9'.repeat(1001)))).toThrow(/over 1000 digits/);
  });
});
