import { crc32 } from 'node:zlib';
import { parseExactJson, stringifyExactJson } from '#conventions';
import { uint16At, uint32At } from '../model/wire/reader.js';

/** The first byte of a key. docs/internals/storage.md describes what each kind holds. */
export const KEY_KINDS = { definition: 0x64, index: 0x69, content: 0x6d, run: 0x72, states: 0x73 } as const;

export type KeyKind = keyof typeof KEY_KINDS;

/** Every value starts with a checksum of its key and of the rest of the value. */
export const CHECKSUM_SIZE = 4;
const ID_SIZE = 6;

/** A value of `undefined` deletes the key. */
export interface Write {
  readonly key: Buffer;
  readonly value: Buffer | undefined;
}

export function keyOf(kind: KeyKind, id: number): Buffer {
  const key = Buffer.allocUnsafe(1 + ID_SIZE);
  key[0] = KEY_KINDS[kind];
  key.writeUIntBE(id, 1, ID_SIZE);
  return key;
}

export function idOf(key: Buffer): number {
  // `readUIntBE` gives a float, which would cost a heap object for the ref in each recovered entry.
  return uint16At(key, 1) === 0 ? uint32At(key, 3) : key.readUIntBE(1, ID_SIZE);
}

function checksum(key: Buffer, value: Buffer): number {
  return crc32(value.subarray(CHECKSUM_SIZE), crc32(key));
}

export function isIntact(key: Buffer, value: Buffer): boolean {
  return value.length >= CHECKSUM_SIZE && value.readUInt32BE(0) === checksum(key, value);
}

/** Fills in the checksum, for which `value` has left room. */
export function put(kind: KeyKind, id: number, value: Buffer): Write {
  const key = keyOf(kind, id);
  value.writeUInt32BE(checksum(key, value), 0);
  return { key, value };
}

export function erase(kind: KeyKind, id: number): Write {
  return { key: keyOf(kind, id), value: undefined };
}

export function putJson(kind: KeyKind, id: number, value: object): Write {
  return put(kind, id, Buffer.from(' '.repeat(CHECKSUM_SIZE) + stringifyExactJson(value)));
}

export function readJson(value: Buffer): unknown {
  const text = value.toString('utf8', CHECKSUM_SIZE);
  // Only a policy's 64-bit integer needs the slower parser, and a start reads every record.
  return /\d{16}/.test(text) ? parseExactJson(text) : JSON.parse(text);
}
