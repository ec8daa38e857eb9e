import 'reflect-metadata';
import { deepStrictEqual } from 'node:assert';
import { Exclude, Expose, instanceToPlain, plainToInstance, Transform, Type } from 'class-transformer';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { bodyOf, json, setUp } from './support.js';

const OPTIONS = { exposeDefaultValues: true };
const KEYS = ['a', 'b', 'c', 'd'];

const word = fc.string({ unit: fc.constantFrom('x', 'y', '1', 'é'), maxLength: 3 });
const loose = fc.oneof(word, fc.integer(), fc.boolean(), fc.array(word), fc.dictionary(word, fc.integer()));
const directions = fc.constantFrom({}, { toClassOnly: true }, { toPlainOnly: true }, { groups: ['admin'] });
const sometimes = (arbitrary) => fc.oneof({ weight: 3, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary });

const { model } = fc.letrec<any>((tie) => ({
  field: fc.record({
    type: fc.oneof({ maxDepth: 3 }, fc.constantFrom(undefined, Date, Number, String, Boolean), tie('model')),
    collection: fc.constantFrom(undefined, undefined, Array, Set, Map),
    metadata: fc.boolean(),
    inherited: fc.boolean(),
    initial: fc.constantFrom('absent', 'undefined', 'null'),
    expose: sometimes(directions),
    renamed: fc.boolean(),
    exclude: sometimes(directions),
    transform: sometimes(directions),
  }),
  model: fc.record({
    fields: fc.array(tie('field'), { maxLength: KEYS.length }),
    strategy: sometimes(fc.constantFrom(Exclude, Expose)),
  }),
}));

function scalarJson(type) {
  if (type === Date)
    return fc.oneof(
      fc.nat(),
      fc.date({ noInvalidDate: true }).map((date) => date.toISOString()),
    );
  if (type === Number) return fc.oneof(fc.integer(), fc.integer().map(String));
  if (type === String) return fc.oneof(word, fc.integer(), fc.boolean());
  return type === Boolean ? fc.constantFrom(true, false, 0, 1) : loose;
}

/** A class that is decorated as the model says, and JSON of its shape. */
function build({ fields, strategy }) {
  class Base {
    constructor() {
      for (const [index, { initial }] of fields.entries()) {
        if (initial !== 'absent') this[KEYS[index]] = initial === 'null' ? null : undefined;
      }
    }
  }
  class Built extends Base {
    method() {}
    get computed() {
      return 1;
    }
  }
  strategy?.()(Built);
  const shape: any = { extra: loose, method: word, computed: word };
  for (const [index, field] of fields.entries()) {
    const key = KEYS[index]!;
    const target = (field.inherited ? Base : Built).prototype;
    const name = field.expose && field.renamed ? `json_${key}` : undefined;
    const item = field.type?.fields ? build(field.type) : { type: field.type, json: scalarJson(field.type) };
    const collection = field.type && (field.metadata ? field.collection : field.collection && Array);
    if (field.metadata) Reflect.defineMetadata('design:type', collection ?? item.type ?? Object, target, key);
    if (item.type) Type(() => item.type)(target, key);
    if (field.expose) Expose({ ...field.expose, name })(target, key);
    if (field.exclude) Exclude(field.exclude)(target, key);
    if (field.transform) {
      for (const mark of ['<', '>']) {
        const append = ({ value, key, type }) =>
          typeof value === 'string' && item.type !== Number && item.type !== Date ? value + mark + key + type : value;
        Transform(append, field.transform)(target, key);
      }
    }
    const many =
      collection === Map ? fc.dictionary(word, item.json, { maxKeys: 2 }) : fc.array(item.json, { maxLength: 2 });
    shape[name ?? key] = fc.option(collection ? many : item.json);
  }
  return { type: Built, json: fc.record(shape, { requiredKeys: [] }) };
}

const cases = model.chain((drawn) => {
  const { type, json } = build(drawn);
  return json.map((body) => ({ type, text: JSON.stringify(body), drawn }));
});

describe('agreement with class-transformer', () => {
  it('reads and writes random classes exactly as it does', () => {
    fc.assert(
      fc.property(cases, ({ type, text }: any) => {
        const { read, write } = setUp();
        const expected: any = plainToInstance(type, JSON.parse(text), OPTIONS);
        const actual = read(json(text), type);
        deepStrictEqual(actual, expected);
        deepStrictEqual(Object.keys(actual), Object.keys(expected));
        expect(write(actual).body.toString()).toBe(JSON.stringify(instanceToPlain(expected, OPTIONS)));
      }),
      { seed: 7, numRuns: 800 },
    );
  });

  class Pet {
    name = '';
  }
  class Cat extends Pet {
    @Type(() => Date) fed?: Date;
  }
  class Dog extends Pet {}
  class Tags extends Array<string> {}
  class Money {
    constructor(readonly cents = 0) {}
  }
  const discriminator = {
    property: 'kind',
    subTypes: [
      { name: 'cat', value: Cat },
      { name: 'dog', value: Dog },
    ],
  };
  class Home {
    @Type(() => Pet, { discriminator }) pets!: Pet[];
    @Type(() => Pet, { discriminator, keepDiscriminatorProperty: true }) favourite!: Pet;
    @Type((options) => (options?.object.barks ? Dog : Cat)) guard!: Pet;
    @Type(() => String) tags!: Tags;
    @Type(() => Money)
    @Transform(({ value }) => new Money(Number(value)), { toClassOnly: true })
    @Transform(({ value }) => String(value.cents), { toPlainOnly: true })
    rent!: Money;
    @Expose() rooms = 5;
    @Expose() get label() {
      return `${this.rooms} rooms`;
    }
    @Expose({ name: 'size' }) area() {
      return this.rooms * 10;
    }
  }
  const home = () => ({
    pets: [{ kind: 'cat', fed: 5 }, { kind: 'dog' }],
    favourite: { kind: 'dog', name: 'Rex' },
    barks: true,
    guard: {},
    tags: ['a'],
    rent: '900',
  });

  it('agrees on subtypes, computed types, own collections, defaults, getters and methods', () => {
    const { read, write, roundTrip } = setUp();
    const actual = read(json(home()), Home);
    deepStrictEqual(actual, plainToInstance(Home, home(), OPTIONS));
    expect(actual.rooms).toBe(5);
    deepStrictEqual(roundTrip(actual), actual);
    expect(bodyOf(write(actual))).toEqual(JSON.parse(JSON.stringify(instanceToPlain(actual))));
  });

  it('treats any key as data, however many there are', () => {
    class Open {}
    const odd = ['"]; throw 1; //', '${key}', '\\', '\u2028', 'k'.repeat(200)];
    const fields = Object.fromEntries([...odd, ...Array(1500).keys()].map((key) => [`${key}_`, 1]));
    const sent = Object.assign(new Open(), fields);
    for (const _pass of ['learning', 'compiled']) deepStrictEqual(setUp().roundTrip(sent), sent);
  });

  it('keeps the keys of untyped data that class-transformer drops', () => {
    class Counts {
      words = {};
    }
    const words = { constructor: 1, toString: 2, valueOf: 3 };
    deepStrictEqual(setUp().roundTrip(Object.assign(new Counts(), { words })).words, words);
  });

  it('reports a constructor or a transform that throws, with its cause', () => {
    class Strict {
      @Transform(() => JSON.parse('')) field = 1;
    }
    expect(() => setUp().read(json({ field: 1 }), Strict)).toThrow(
      expect.objectContaining({ message: expect.stringContaining('payload.field'), cause: expect.any(SyntaxError) }),
    );
  });
});
