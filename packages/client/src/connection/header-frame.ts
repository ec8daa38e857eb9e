// Takes a content header frame apart and puts it together, without decoding a value.
import { PROPERTY_NAMES } from '#conventions';
import type { WireForm } from '../message.js';

/** Type, channel and size before a frame's payload, and one byte after it. */
const FRAME_OVERHEAD = 8;
const FRAME_END = Buffer.of(0xce);
const HEADER_FRAME_TYPE = 2;
export const BASIC_CLASS = 60;
const SIZE_AT = 3;
const CLASS_AT = 7;
export const BODY_SIZE_AT = 11;
export const FLAGS_AT = 19;
const FIRST_FLAG = 0x8000;
const LENGTH_BYTES = 4;

export type PropertyName = (typeof PROPERTY_NAMES)[number];
export type EncodedProperties = Partial<Record<PropertyName, Buffer>>;

/** How amqplib gives a timestamp. */
type Tagged = { value: unknown };

export interface EncodedHeader {
  readonly name: string;
  /** Its name, type and value. */
  readonly bytes: Buffer;
}

/** The others are short strings, but for the headers. */
const PROPERTY_WIDTHS: Partial<Record<PropertyName, number>> = { deliveryMode: 1, priority: 1, timestamp: 8 };
/** By type tag. The other types start with their length. */
const FIELD_WIDTHS: Partial<Record<string, number>> = {
  ...{ V: 0, t: 1, b: 1, B: 1, s: 2, u: 2, I: 4, i: 4, f: 4 },
  ...{ D: 5, l: 8, L: 8, d: 8, T: 8 },
};

const shortWidth = (bytes: Buffer, at: number): number => 1 + bytes.readUInt8(at);
const longWidth = (bytes: Buffer, at: number): number => LENGTH_BYTES + bytes.readUInt32BE(at);

/** Where the frame that starts at `at` ends, if it is whole or is over `mostSize`, and otherwise 0. A `mostSize` of 0 is none. */
export function frameEnd(bytes: Buffer, at: number, mostSize: number): number {
  if (bytes.length < at + FRAME_OVERHEAD) return 0;
  let size = 0;
  // `readUInt32BE` checks its arguments, which shows in the rate.
  for (let index = at + SIZE_AT; index < at + CLASS_AT; index++) size = size * 256 + (bytes[index] as number);
  const end = at + size + FRAME_OVERHEAD;
  return end <= bytes.length || (mostSize > 0 && size > mostSize) ? end : 0;
}

export function firstFrame(bytes: Buffer): Buffer {
  return bytes.subarray(0, bytes.readUInt32BE(SIZE_AT) + FRAME_OVERHEAD);
}

/** The properties in the header frame that lies in `bytes` from `at` up to `end`. */
export function toWireForm(bytes: Buffer, at: number, end: number): WireForm {
  return bytes.toString('latin1', at + FLAGS_AT, end - FRAME_END.length);
}

/** A header frame with these properties, for no channel and no body. */
export function toHeaderFrame(wireForm: WireForm): Buffer {
  const frame = Buffer.allocUnsafe(FLAGS_AT + wireForm.length + FRAME_END.length).fill(0, 0, FLAGS_AT);
  frame.writeUInt8(HEADER_FRAME_TYPE);
  frame.writeUInt32BE(frame.length - FRAME_OVERHEAD, SIZE_AT);
  frame.writeUInt16BE(BASIC_CLASS, CLASS_AT);
  frame.write(wireForm, FLAGS_AT, 'latin1');
  frame.set(FRAME_END, frame.length - FRAME_END.length);
  return frame;
}

export function setBodySize(frame: Buffer, size: number): void {
  frame.writeBigUInt64BE(BigInt(size), BODY_SIZE_AT);
}

export function splitProperties(frame: Buffer): EncodedProperties {
  const flags = frame.readUInt16BE(FLAGS_AT);
  const properties: EncodedProperties = {};
  let at = FLAGS_AT + 2;
  for (const [index, name] of PROPERTY_NAMES.entries()) {
    if ((flags & (FIRST_FLAG >> index)) === 0) continue;
    const end = at + (PROPERTY_WIDTHS[name] ?? (name === 'headers' ? longWidth : shortWidth)(frame, at));
    properties[name] = frame.subarray(at, end);
    at = end;
  }
  return properties;
}

/** A frame like `model`, with these properties in place of its own. */
export function joinProperties(model: Buffer, properties: EncodedProperties): Buffer {
  const parts = [model.subarray(0, FLAGS_AT + 2)];
  let flags = 0;
  for (const [index, name] of PROPERTY_NAMES.entries()) {
    const bytes = properties[name];
    if (!bytes) continue;
    flags |= FIRST_FLAG >> index;
    parts.push(bytes);
  }
  const frame = Buffer.concat([...parts, FRAME_END]);
  frame.writeUInt32BE(frame.length - FRAME_OVERHEAD, SIZE_AT);
  frame.writeUInt16BE(flags, FLAGS_AT);
  return frame;
}

export function splitTable(table: Buffer | undefined): EncodedHeader[] {
  const headers: EncodedHeader[] = [];
  for (let at = LENGTH_BYTES; table && at < table.length; ) {
    const tagAt = at + shortWidth(table, at);
    const width = FIELD_WIDTHS[String.fromCharCode(table.readUInt8(tagAt))] ?? longWidth(table, tagAt + 1);
    const end = tagAt + 1 + width;
    headers.push({ name: table.toString('utf8', at + 1, tagAt), bytes: table.subarray(at, end) });
    at = end;
  }
  return headers;
}

export function joinTable(headers: readonly EncodedHeader[]): Buffer {
  const table = Buffer.concat([Buffer.alloc(LENGTH_BYTES), ...headers.map(({ bytes }) => bytes)]);
  table.writeUInt32BE(table.length - LENGTH_BYTES);
  return table;
}

/** Puts a bigint in the place of each long or timestamp that a number cannot hold. `values` is `container`, a table or an array, decoded. */
export function restoreLongs(container: Buffer, values: Record<string, unknown>, depthLeft: number): void {
  const isArray = Array.isArray(values);
  for (let at = LENGTH_BYTES, index = 0; at < container.length; index++) {
    const tagAt = isArray ? at : at + shortWidth(container, at);
    const name = isArray ? String(index) : container.toString('utf8', at + 1, tagAt);
    const tag = String.fromCharCode(container.readUInt8(tagAt));
    const value = values[name];
    at = tagAt + 1 + (FIELD_WIDTHS[tag] ?? longWidth(container, tagAt + 1));
    if ('lL'.includes(tag) && isRounded(value)) values[name] = container.readBigInt64BE(tagAt + 1);
    else if (tag === 'T' && isRounded((value as Tagged | undefined)?.value)) {
      (value as Tagged).value = container.readBigUInt64BE(tagAt + 1);
    } else if ('FA'.includes(tag) && depthLeft > 0 && typeof value === 'object' && value !== null) {
      restoreLongs(container.subarray(tagAt + 1, at), value as Record<string, unknown>, depthLeft - 1);
    }
  }
}

export function isRounded(value: unknown): boolean {
  return Number.isInteger(value) && !Number.isSafeInteger(value);
}
