import 'reflect-metadata';
import { Type } from 'class-transformer';
import { describe, expect, it } from 'vitest';
import { MessageType, typeIdOf } from '../../src/conversion/index.js';
import { ConversionError } from '../../src/errors.js';
import { Message } from '../../src/message.js';
import { bodyOf, json, setUp } from './support.js';

class Line {
  sku = 'a';
}

@MessageType('com.example.Order')
class Order {
  id = 1;
  @Type(() => Date) placedAt: Date = new Date(0);
  @Type(() => Line) lines: Line[] = [new Line()];
  total() {
    return this.lines.length;
  }
}

class RushOrder extends Order {
  fee = 5;
}

const message = (body: string | Buffer, properties = {}) => new Message(Buffer.from(body), properties);

describe('sending', () => {
  it('sends a string as text and a Buffer as bytes', () => {
    const { write, roundTrip } = setUp();
    expect(write('é').properties).toMatchObject({ contentType: 'text/plain', contentEncoding: 'UTF-8', headers: {} });
    expect(write(Buffer.of(1)).properties.contentType).toBe('application/octet-stream');
    for (const text of ['', '{"a":1}', '\ufeffmark', '"quoted"']) expect(roundTrip(text)).toBe(text);
    expect(roundTrip(new Uint8Array([0, 123, 255]).subarray(1))).toEqual(Buffer.of(123, 255));
  });

  it('is not affected by a buffer that the caller reuses', () => {
    const bytes = Buffer.of(1);
    const sent = setUp().write(bytes);
    bytes[0] = 2;
    expect(sent.body[0]).toBe(1);
  });

  it('sends an instance as plain JSON with its type id and nothing else', () => {
    const sent = setUp().write(new Order());
    expect(sent.body.toString()).toBe('{"id":1,"placedAt":"1970-01-01T00:00:00.000Z","lines":[{"sku":"a"}]}');
    expect(sent.properties.headers).toEqual({ __TypeId__: 'com.example.Order' });
    expect(typeIdOf(RushOrder)).toBe('RushOrder');
  });

  it.each([
    [{ a: 1 }, { __TypeId__: 'java.lang.Object' }],
    [null, { __TypeId__: 'java.lang.Object' }],
    [7, { __TypeId__: 'java.lang.Integer' }],
    [2 ** 40, { __TypeId__: 'java.lang.Long' }],
    [0.5, { __TypeId__: 'java.lang.Double' }],
    [false, { __TypeId__: 'java.lang.Boolean' }],
    [[1, 'a'], { __TypeId__: 'java.util.ArrayList', __ContentTypeId__: 'java.lang.Object' }],
    [[new Order()], { __TypeId__: 'java.util.ArrayList', __ContentTypeId__: 'com.example.Order' }],
    [new Set([new Order()]), { __TypeId__: 'java.util.LinkedHashSet', __ContentTypeId__: 'com.example.Order' }],
    [
      new Map([['a', new Order()]]),
      {
        __TypeId__: 'java.util.LinkedHashMap',
        __KeyTypeId__: 'java.lang.String',
        __ContentTypeId__: 'com.example.Order',
      },
    ],
  ])('labels %o so that Spring can read it, and reads it back', (payload, headers) => {
    const { write, roundTrip } = setUp();
    expect(write(payload).properties.headers).toMatchObject(headers);
    expect(roundTrip(payload)).toStrictEqual(payload);
  });

  it('keeps a content type and a type id that are already set', () => {
    const { write } = setUp();
    const sent = write({ a: 1 }, { contentType: 'application/vnd.shop+json', headers: { __TypeId__: 'order' } });
    expect(sent.properties).toMatchObject({
      contentType: 'application/vnd.shop+json',
      headers: { __TypeId__: 'order' },
    });
    expect(bodyOf(write('{"a":1}', { contentType: 'application/json' }))).toEqual({ a: 1 });
  });

  it('replaces type headers that were copied from a message of another type', () => {
    const { write } = setUp();
    for (const earlier of [new Order(), [new Order()], {}]) {
      expect(write(new Line(), write(earlier).properties).properties.headers).toEqual({ __TypeId__: 'Line' });
    }
    expect(write(new Line(), { headers: { __TypeId__: 'alias' } }).properties.headers).toEqual({ __TypeId__: 'alias' });
  });

  it('refuses a send whose label would be untrue', () => {
    const { write } = setUp();
    expect(() => write({}, { contentType: 'application/xml' })).toThrow(/No converter writes objects as/);
    expect(() => write('é', { contentType: 'text/plain; charset=ISO-8859-1' })).toThrow(/sent as UTF-8/);
    expect(() => write(undefined)).toThrow(ConversionError);
  });
});

describe('choosing the class', () => {
  it('builds only classes that the application named', () => {
    const sent = setUp().write(new RushOrder());
    expect(setUp().read(sent).constructor).toBe(Object);
    expect(setUp([RushOrder]).read(sent)).toStrictEqual(new RushOrder());
    for (const id of ['Function', 'constructor', '__proto__', 'Object', 7]) {
      expect(setUp().read(json({ a: 1 }, { __TypeId__: id }))).toStrictEqual({ a: 1 });
    }
  });

  it('knows a class from @MessageType alone, also when the header came as bytes', () => {
    expect(setUp().read(json({}, { __TypeId__: Buffer.from('com.example.Order') }))).toBeInstanceOf(Order);
  });

  it('prefers the declared type to the header, unless the header names a subclass', () => {
    const { read, roundTrip } = setUp([Line]);
    for (const headers of [{}, { __TypeId__: 'com.other.Thing' }, { __TypeId__: 'Line' }]) {
      expect(read(json({ id: 2 }, headers), Order).constructor).toBe(Order);
    }
    expect(roundTrip(new RushOrder(), Order)).toBeInstanceOf(RushOrder);
    expect(roundTrip([new RushOrder()], [Order])[0]).toBeInstanceOf(RushOrder);
    expect(roundTrip(new Order(), Object)).toBeInstanceOf(Order);
  });

  it('does not guess between two classes with one id', () => {
    const [first, second] = [class Twin {}, class Twin {}];
    const { types, read } = setUp([first, second]);
    const twin = json({}, { __TypeId__: 'Twin' });
    expect(types.typeOf(twin)).toBeUndefined();
    expect(() => read(twin)).toThrow(/2 classes have the type id "Twin"/);
    expect(read(twin, second)).toBeInstanceOf(second);
  });

  it.each([
    [{ __TypeId__: 'com.example.Order' }, Order],
    [{ __TypeId__: 'java.util.ImmutableCollections$List12', __ContentTypeId__: 'com.example.Order' }, [Order]],
    [{ __TypeId__: '[Lcom.example.Order;' }, [Order]],
    [{ __TypeId__: 'java.util.Arrays$ArrayList', __ContentTypeId__: 'java.lang.Object' }, Array],
    [{ __TypeId__: 'java.util.HashSet' }, Set],
    [{ __TypeId__: 'java.util.HashMap' }, Map],
    [{ __TypeId__: 'java.lang.Long' }, Number],
    [{ __TypeId__: 'com.other.Thing' }, undefined],
    [{}, undefined],
  ])('tells from %o what a message claims to be', (headers, type) => {
    expect(setUp().types.typeOf(json('', headers))).toEqual(type);
  });

  it('takes text to claim String and bytes to claim Buffer', () => {
    const { types, write } = setUp();
    expect([types.typeOf(write('a')), types.typeOf(write(Buffer.of()))]).toEqual([String, Buffer]);
  });

  it("reads Spring's lists, maps and strings", () => {
    const { read } = setUp();
    const items = { __ContentTypeId__: 'com.example.Order' };
    const map = json({ a: {} }, { __TypeId__: 'java.util.HashMap', ...items });
    expect(read(json([{}], { __TypeId__: 'java.util.ArrayList', ...items }))).toStrictEqual([new Order()]);
    expect(read(map)).toStrictEqual({ a: new Order() });
    expect(read(map, Map)).toStrictEqual(new Map([['a', new Order()]]));
    expect(read(json('"hi"', { __TypeId__: 'java.lang.String' }), String)).toBe('hi');
  });
});

describe('foreign messages', () => {
  const { read } = setUp();

  it.each([undefined, 'text/plain', 'application/octet-stream', 'Application/JSON; charset=utf-8', 'text/x-json'])(
    'gives a typed handler its instance under the content type %s',
    (contentType) => {
      expect(read(message('\ufeff{"id":9}\r\n', { contentType }), Order)).toMatchObject({
        id: 9,
        lines: [{ sku: 'a' }],
      });
    },
  );

  it('reads an unlabelled body as JSON if it opens like an object, and as bytes otherwise', () => {
    expect(read(message(' {"a":1}'), Object)).toEqual({ a: 1 });
    expect(read(message('hello'))).toEqual(Buffer.from('hello'));
    expect(read(message('hello'), String)).toBe('hello');
    expect(read(message('42', { contentType: 'text/plain' }), Number)).toBe(42);
  });

  it('gives the raw body to whoever asks for a String or a Buffer', () => {
    expect(read(json('{ broken'), String)).toBe('{ broken');
    expect(read(json('{ broken'), Buffer)).toEqual(Buffer.from('{ broken'));
  });

  it.each([
    [Buffer.from('é', 'latin1'), { contentType: 'text/plain', contentEncoding: 'ISO-8859-1' }],
    [Buffer.from('é', 'latin1'), { contentType: 'text/plain;charset="iso-8859-1"' }],
    [Buffer.of(0xfe, 0xff, 0, 0xe9), { contentType: 'text/plain', contentEncoding: 'UTF-16' }],
    [Buffer.from('"é"', 'utf16le'), { contentType: 'application/problem+json', contentEncoding: 'UTF-16LE' }],
  ])('reads %o in the charset of %o', (body, properties) => {
    expect(read(message(body, properties))).toBe('é');
  });

  it('refuses text that is not in its charset', () => {
    expect(() => read(message(Buffer.of(0xe9), { contentType: 'text/plain' }))).toThrow(/encoding "UTF-8"/);
    expect(() => read(message('a', { contentType: 'text/plain', contentEncoding: 'br' }))).toThrow(/encoding "br"/);
  });

  it('says that the sender of a serialized Java object needs a JSON converter', () => {
    const serialized = message(Buffer.of(0xac, 0xed), { contentType: 'application/x-java-serialized-object' });
    expect(() => read(serialized, Order)).toThrow(/sender needs a JSON converter/);
  });

  it('reports malformed JSON with its cause and without its text', () => {
    for (const body of ['{"password": hunter2}', 'hunter2', `{"a":"${'x'.repeat(50)}","b": hunter2 }`]) {
      expect(() => read(json(body))).toThrow(
        expect.objectContaining({
          code: 'CONVERSION_FAILED',
          message: expect.not.stringContaining('hunter2'),
          cause: expect.any(SyntaxError),
        }),
      );
    }
  });

  it.each([
    ['5', Order, 'payload is a number'],
    ['null', Order, 'payload is null'],
    ['[{}]', Order, 'payload is a list'],
    ['{}', [Order], 'payload is an object that cannot be read as a list'],
    ['{}', Number, 'payload is an object'],
    ['{"placedAt":"soon"}', Order, 'payload.placedAt is a string that cannot be read as a valid Date'],
    ['{"placedAt":[]}', Order, 'payload.placedAt is a list'],
    ['{"lines":{}}', Order, 'payload.lines is an object'],
    ['[{"lines":[{},3]}]', [Order], 'payload[0].lines[1] is a number'],
  ])('refuses %s for a type of another shape', (body, type, reason) => {
    expect(() => read(json(body), type as never)).toThrow(reason);
  });

  it('lets no key reach a prototype or replace a method', () => {
    const body =
      '{"__proto__":{"bad":1},"constructor":{"prototype":{"bad":1}},"total":1,"lines":[{"__proto__":{"bad":1}}]}';
    const order = read(json(body), Order);
    expect(order).toStrictEqual(new Order());
    expect(order.total()).toBe(1);
    const hints = '{"at":{"__proto__":{"at":{"bad":{"is":"Set"}}},"toString":{"is":"constructor"}}}';
    const plain = read(json(body, { 'x-springhare-types': hints }));
    expect([plain.bad, order.lines[0].bad, ({} as any).bad]).toEqual([undefined, undefined, undefined]);
  });
});

describe('limits', () => {
  const nested = (depth: number) => '['.repeat(depth) + ']'.repeat(depth);

  it('carries 500 levels and refuses one more, in both directions', () => {
    class Link {
      @Type(() => Link) next?: Link;
    }
    const { read, write } = setUp();
    const chain = (depth: number) => `${'{"next":'.repeat(depth - 1)}{}${'}'.repeat(depth - 1)}`;
    expect(write(read(json(chain(500)), Link)).body.toString()).toBe(chain(500));
    expect(() => read(json(chain(501)), Link)).toThrow(/limit of 500 levels/);
    expect(() => read(json('['.repeat(5_000_000)))).toThrow(/limit of 500 levels/);
    expect(() => write(JSON.parse(nested(501)))).toThrow(/limit of 500 levels/);
  });

  it('does not count brackets inside strings', () => {
    const payload = ['\\', '[[[[', '"[[[[', '\\"{{{{'];
    expect(setUp([], { maxDepth: 1 }).roundTrip(payload)).toEqual(payload);
  });

  it('names the field of a circular reference, and accepts an object that appears twice', () => {
    const shared = { a: 1 };
    const order: any = { lines: [shared, shared] };
    expect(setUp().roundTrip(order)).toEqual(order);
    order.lines.push({ order });
    expect(() => setUp().write(order)).toThrow(/payload.lines\[2\].order refers back/);
  });
});

describe('converters by content type', () => {
  const csv = {
    toMessage: (payload, properties) => new Message(Buffer.from(payload.join(',')), properties),
    fromMessage: ({ body }) => body.toString().split(','),
  };
  const { write, read } = setUp([], { converters: { 'Text/CSV': csv } });

  it('uses one in both directions', () => {
    const sent = write(['a', 'b'], { contentType: 'text/csv; header=absent' });
    expect(sent.body.toString()).toBe('a,b');
    expect(read(sent)).toEqual(['a', 'b']);
  });

  it('reports its failure as a ConversionError', () => {
    expect(() => write(5, { contentType: 'text/csv' })).toThrow(
      expect.objectContaining({ name: 'ConversionError', cause: expect.any(TypeError) }),
    );
  });
});

it('names a class whose constructor cannot do without arguments', () => {
  class Money {
    amount: number;
    constructor(given: { amount: number }) {
      this.amount = given.amount;
    }
  }
  expect(() => setUp().roundTrip(new Money({ amount: 1 }))).toThrow(/new Money\(\) without arguments.*optional/);
});

it('says so when it is toJSON that keeps an instance from coming back', () => {
  class Money {
    toJSON() {
      return '5 EUR';
    }
  }
  expect(() => setUp().write(new Money())).toThrow(/instance of Money, once its toJSON has run/);
});
