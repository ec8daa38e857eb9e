import { type MethodName, methodById, methodByName, propertyLayout } from './methods.js';
import { encode, type Fields, Reader } from './values.js';

export const FrameType = { method: 1, header: 2, body: 3, heartbeat: 8 } as const;
export const frameMax = 131_072;

export function frame(type: number, channel: number, payload: Buffer): Buffer {
  return Buffer.concat([encode('octet', type), encode('short', channel), encode('longstr', payload), Buffer.of(0xce)]);
}

export function methodFrame(channel: number, name: MethodName, values: Fields = {}): Buffer {
  const { id, fields } = methodByName.get(name)!;
  const parts = [encode('long', id)];
  let bit = 0;
  for (const field of fields) {
    if (field.type !== 'bit') {
      parts.push(encode(field.type, values[field.name]));
      bit = 0;
      continue;
    }
    if (bit === 0) parts.push(Buffer.of(0));
    parts.at(-1)![0]! |= Number(Boolean(values[field.name])) << bit++;
  }
  return frame(FrameType.method, channel, Buffer.concat(parts));
}

export function headerFrame(channel: number, bodySize: number, properties: Fields = {}): Buffer {
  let flags = 0;
  const values = propertyLayout.flatMap(({ name, type }, index) => {
    if (properties[name] === undefined) return [];
    flags |= 0x8000 >> index;
    return encode(type, properties[name]);
  });
  const start = [encode('short', 60), encode('short', 0), encode('longlong', bodySize), encode('short', flags)];
  return frame(FrameType.header, channel, Buffer.concat([...start, ...values]));
}

export function publishFrames(channel: number, values: Fields, body: Buffer | string, properties: Fields = {}): Buffer {
  const bytes = Buffer.from(body);
  const parts = [methodFrame(channel, 'basic.publish', values), headerFrame(channel, bytes.length, properties)];
  for (let at = 0; at < bytes.length; at += frameMax - 8)
    parts.push(frame(FrameType.body, channel, bytes.subarray(at, at + frameMax - 8)));
  return Buffer.concat(parts);
}

export function decodeMethod(payload: Buffer): { name: MethodName; fields: Fields } {
  const reader = new Reader(payload);
  const spec = methodById.get(reader.read('long'))!;
  const fields: Fields = {};
  let bits = 0;
  let bit = 0;
  for (const { name, type } of spec.fields) {
    if (type !== 'bit') {
      fields[name] = reader.read(type);
      bit = 0;
      continue;
    }
    if (bit === 0) bits = reader.read('octet');
    fields[name] = Boolean(bits & (1 << bit++));
  }
  return { name: spec.name, fields };
}

export function decodeHeader(payload: Buffer): { bodySize: number; properties: Fields } {
  const reader = new Reader(payload.subarray(4));
  const bodySize = reader.read('longlong');
  const flags = reader.read('short');
  const present = propertyLayout.filter((_, index) => flags & (0x8000 >> index));
  return { bodySize, properties: Object.fromEntries(present.map(({ name, type }) => [name, reader.read(type)])) };
}
