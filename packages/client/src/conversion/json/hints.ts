import { ConversionError } from '../../errors.js';
import { FieldError, mapItems, type PathStep, within } from '../field-path.js';
import { toDate } from './dates.js';
import { type Convert, isRecord, SCALARS, toBigInt, toBuffer, toNumber } from './scalars.js';

/** Says which values of the JSON body stand for something that JSON lacks. docs/internals/conversion.md has the format. */
export const HINTS_HEADER = 'x-springhare-types';
/** All of a message's headers must fit in 64 KiB, with room for the failure if it is parked. */
const MAX_HEADER_LENGTH = 8192;

type JsonType = 'string' | 'number' | 'bigint' | 'boolean' | 'array' | 'object';

/** For each kind, the JSON that stands for it and the way back. */
const KINDS = {
  Date: ['string', toDate],
  BigInt: ['string', toBigInt],
  Buffer: ['string', toBuffer],
  Uint8Array: ['string', SCALARS.get(Uint8Array) as Convert],
  URL: ['string', SCALARS.get(URL) as Convert],
  NonFinite: ['string', toNumber],
  Double: ['bigint', Number],
  Set: ['array', (items: unknown): unknown => new Set(items as unknown[])],
  Map: ['object', (entries: unknown): unknown => new Map(Object.entries(entries as object))],
  NumberMap: [
    'object',
    (entries: unknown): unknown =>
      new Map(Object.entries(entries as object).map(([key, value]) => [toNumber(key), value])),
  ],
} as const satisfies Record<string, readonly [JsonType, Convert]>;

export type Kind = keyof typeof KINDS;

/** A value on its way into JSON that needs a hint to come back. */
export class Marked {
  constructor(
    readonly kind: Kind,
    readonly json: unknown,
  ) {}

  toJSON(): unknown {
    return this.json;
  }
}

/** `is` names the kind; `each` describes every item or value; `at` describes some, by key or index. */
interface Hint {
  is?: Kind;
  each?: Hint;
  at?: Record<string, Hint>;
}

function jsonTypeOf(value: unknown): JsonType {
  return Array.isArray(value) ? 'array' : (typeof value as JsonType);
}

/** All that was seen at one position in a payload, where the items of a collection may share a position. */
class Position {
  private kind: Kind | undefined;
  private readonly unmarked = new Set<JsonType>();
  private each: Position | undefined;
  private at: Map<string, Position> | undefined;

  /** Collections of more than `widest` items or keys are described once, for all of them. */
  constructor(private readonly widest: { array: number; object: number }) {}

  /** False when one hint cannot fit all the values here. */
  add(value: unknown): boolean {
    if (value === null || value === undefined) return true;
    const marked = value instanceof Marked;
    if (marked && this.kind && this.kind !== value.kind) return false;
    if (marked) this.kind = value.kind;
    else this.unmarked.add(jsonTypeOf(value));
    if (this.kind && this.unmarked.has(KINDS[this.kind][0])) return false;
    const json = marked ? value.json : value;
    return typeof json !== 'object' || this.addChildren(json as Record<string, unknown>);
  }

  private addChildren(parent: Record<string, unknown>): boolean {
    const keys = Array.isArray(parent) ? undefined : Object.keys(parent);
    const wide = keys ? keys.length > this.widest.object : (parent.length as number) > this.widest.array;
    if (wide) {
      this.each ??= new Position(this.widest);
      const { each } = this;
      return (keys ? Object.values(parent) : (parent as unknown as unknown[])).every((child) => each.add(child));
    }
    this.at ??= new Map();
    for (const key of keys ?? Object.keys(parent)) {
      const position = this.at.get(key) ?? new Position(this.widest);
      this.at.set(key, position);
      if (!position.add(parent[key])) return false;
    }
    return true;
  }

  /** `null` when wide and narrow collections share the position, so that either's hints would reach the other. */
  toHint(): Hint | undefined | null {
    const each = this.each?.toHint();
    const at = [...(this.at ?? [])]
      .map(([key, child]) => [key, child.toHint()])
      .filter(([, hint]) => hint !== undefined);
    if (each === null || at.some(([, hint]) => hint === null)) return null;
    if ((each && this.at?.size) || (at.length > 0 && this.each)) return null;
    if (!this.kind && !each && at.length === 0) return undefined;
    return { is: this.kind, each, at: at.length > 0 ? Object.fromEntries(at) : undefined };
  }
}

/** The second suits tuples, and objects that are wide without being dictionaries. */
const WIDTHS = [
  { array: 0, object: 64 },
  { array: 8, object: 512 },
];
const FEW_MARKS = 8;

/** The header for a tree that holds `count` values that are `Marked`. */
export function describe(tree: unknown, count: number): string {
  for (const widest of count > FEW_MARKS ? WIDTHS : []) {
    const root = new Position(widest);
    const hint = root.add(tree) && root.toHint();
    const header = hint && JSON.stringify(hint);
    if (header && header.length <= MAX_HEADER_LENGTH) return header;
  }
  const exact = oneByOne(tree);
  const header = JSON.stringify(exact);
  if (header.length <= MAX_HEADER_LENGTH) return header;
  const failure = new FieldError(
    'is one of too many values of mixed types that JSON lacks, and would not come back the same. ' +
      'Give the items of each collection one shape, or declare the fields with @Type',
  );
  failure.path.push(...firstPath(exact));
  throw failure;
}

function oneByOne(value: unknown): Hint | undefined {
  if (typeof value !== 'object' || value === null) return undefined;
  if (value instanceof Marked) return { is: value.kind, at: oneByOne(value.json)?.at };
  let found: [string, Hint][] | undefined;
  for (const key in value) {
    const hint = oneByOne((value as Record<string, unknown>)[key]);
    if (!hint) continue;
    found ??= [];
    found.push([key, hint]);
  }
  return found && { at: Object.fromEntries(found) };
}

function firstPath(hint: Hint | undefined): PathStep[] {
  const [first] = hint?.is ? [] : Object.entries(hint?.at ?? {});
  return first ? [first[0], ...firstPath(first[1])] : [];
}

/** Puts back, in freshly parsed JSON, what the header describes. */
export function restore(json: unknown, header: unknown): unknown {
  let hint: Hint;
  try {
    hint = JSON.parse(String(header));
  } catch (cause) {
    throw new ConversionError(`The ${HINTS_HEADER} header is not valid JSON.`, { cause });
  }
  return apply(hint, json);
}

function apply(hint: Hint | undefined, value: unknown): unknown {
  if (!hint || value === null) return value;
  const { is, each, at } = hint;
  const inner = typeof value === 'object' && (each || at) ? applyInside(hint, value) : value;
  // A kind from a later release is left as its JSON.
  const kind = is !== undefined && Object.hasOwn(KINDS, is) ? KINDS[is] : undefined;
  return kind?.[0] === jsonTypeOf(inner) ? kind[1](inner) : inner;
}

function applyInside({ each, at }: Hint, parent: object): unknown {
  if (each && Array.isArray(parent)) return mapItems(parent, (item) => apply(each, item));
  const children = parent as Record<string, unknown>;
  // The body's keys lead, so the header can reach nothing that the body does not hold.
  for (const key of Object.keys(parent)) {
    try {
      const hint = each ?? (isRecord(at) && Object.hasOwn(at, key) ? at[key] : undefined);
      if (hint) children[key] = apply(hint, children[key]);
    } catch (error) {
      throw within(key, error);
    }
  }
  return parent;
}
