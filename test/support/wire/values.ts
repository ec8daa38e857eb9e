export type Fields = Record<string, any>;

/** A table value with its wire type. Numbers are read as these, so that a change of type shows. */
export class Typed {
  constructor(
    readonly tag: string,
    readonly value: number | Buffer,
  ) {}
}

// Width in bytes, and the name that Buffer's read and write methods have for it.
const numbers: Record<string, [number, string]> = {
  b: [1, 'Int8'],
  B: [1, 'UInt8'],
  s: [2, 'Int16BE'],
  u: [2, 'UInt16BE'],
  I: [4, 'Int32BE'],
  i: [4, 'UInt32BE'],
  l: [8, 'BigInt64BE'],
  T: [8, 'BigUInt64BE'],
  f: [4, 'FloatBE'],
  d: [8, 'DoubleBE'],
};
const numberTags: Record<string, string> = { octet: 'B', short: 'u', long: 'i', longlong: 'T' };

function number(tag: string, value: number): Buffer {
  const [width, name] = numbers[tag]!;
  const bytes = Buffer.alloc(width);
  (bytes as any)[`write${name}`](name.startsWith('Big') ? BigInt(value) : value);
  return bytes;
}

function sized(lengthTag: string, bytes: Buffer): Buffer {
  return Buffer.concat([number(lengthTag, bytes.length), bytes]);
}

/** Encodes a method field or a property. A missing value is that type's zero. */
export function encode(type: string, value: any): Buffer {
  if (type === 'shortstr') return sized('B', Buffer.from(value ?? ''));
  if (type === 'longstr') return sized('i', Buffer.from(value ?? ''));
  if (type !== 'table') return number(numberTags[type]!, value ?? 0);
  const entries = Object.entries(value ?? {}).flatMap(([key, item]) => [encode('shortstr', key), tagged(item)]);
  return sized('i', Buffer.concat(entries));
}

function tagged(value: unknown): Buffer {
  const as = (tag: string, bytes: Buffer): Buffer => Buffer.concat([Buffer.from(tag), bytes]);
  if (value instanceof Typed)
    return as(value.tag, typeof value.value === 'number' ? number(value.tag, value.value) : value.value);
  if (typeof value === 'number') return tagged(new Typed(Number.isInteger(value) ? 'l' : 'd', value));
  if (typeof value === 'string') return as('S', encode('longstr', value));
  if (typeof value === 'boolean') return as('t', number('B', Number(value)));
  if (value === null) return Buffer.from('V');
  if (Buffer.isBuffer(value)) return as('x', sized('i', value));
  if (Array.isArray(value)) return as('A', sized('i', Buffer.concat(value.map(tagged))));
  return as('F', encode('table', value));
}

export class Reader {
  private offset = 0;

  constructor(private readonly bytes: Buffer) {}

  read(type: string): any {
    if (type === 'shortstr') return this.take(this.number('B')).toString();
    if (type === 'longstr') return this.take(this.number('i')).toString();
    if (type === 'table') return Object.fromEntries(this.list((inner) => [inner.read('shortstr'), inner.tagged()]));
    return this.number(numberTags[type]!);
  }

  private tagged(): unknown {
    const tag = this.take(1).toString();
    if (tag === 'S') return this.read('longstr');
    if (tag === 'F') return this.read('table');
    if (tag === 'A') return this.list((inner) => inner.tagged());
    if (tag === 't') return this.number('B') !== 0;
    if (tag === 'x') return this.take(this.number('i'));
    if (tag === 'V') return null;
    return new Typed(tag, tag === 'D' ? this.take(5) : this.number(tag));
  }

  private list<T>(item: (inner: Reader) => T): T[] {
    const inner = new Reader(this.take(this.number('i')));
    const items = [];
    while (inner.offset < inner.bytes.length) items.push(item(inner));
    return items;
  }

  private number(tag: string): number {
    const [width, name] = numbers[tag]!;
    return Number((this.take(width) as any)[`read${name}`]());
  }

  private take(length: number): Buffer {
    this.offset += length;
    return this.bytes.subarray(this.offset - length, this.offset);
  }
}
