import { PROPERTY_NAMES } from '#conventions';
import type { FieldTable } from './fields.js';
import type { Reader } from './wire/reader.js';
import { readTable, writeTable } from './wire/table.js';
import { Writer } from './wire/writer.js';

/** The properties of AMQP's basic class. */
export interface Properties {
  contentType?: string;
  contentEncoding?: string;
  headers?: FieldTable;
  /** 2 is persistent. */
  deliveryMode?: number;
  priority?: number;
  correlationId?: string;
  replyTo?: string;
  /** Milliseconds, as text. */
  expiration?: string;
  messageId?: string;
  /** Seconds since 1970, by convention. */
  timestamp?: bigint;
  type?: string;
  userId?: string;
  appId?: string;
  clusterId?: string;
}

export const PROPERTY_FLAGS = Object.fromEntries(
  PROPERTY_NAMES.map((name, index) => [name, 0x8000 >> index]),
) as Readonly<Record<keyof Properties, number>>;

/** The timestamp that these digits spell, if its 64 bits hold it. */
export function timestampFrom(text: string): bigint | undefined {
  return /^\d{1,20}$/.test(text) && BigInt(text) < 2n ** 64n ? BigInt(text) : undefined;
}

export function readProperties(reader: Reader): Properties {
  const flags = reader.uint16();
  const properties: Properties = {};
  for (let index = 0; index < PROPERTY_NAMES.length; index++) {
    if (!(flags & (0x8000 >> index))) continue;
    const name = PROPERTY_NAMES[index] as keyof Properties;
    if (name === 'headers') properties.headers = readTable(reader);
    else if (name === 'deliveryMode' || name === 'priority') properties[name] = reader.uint8();
    else if (name === 'timestamp') properties.timestamp = reader.buffer.readBigUInt64BE(reader.skip(8));
    else properties[name] = reader.shortString();
  }
  return properties;
}

const scratch = new Writer(4096);

/** The flags and the list of properties, as they end a content header frame. */
export function encodeProperties(properties: Properties): Buffer {
  const writer = scratch;
  writer.offset = 2;
  let flags = 0;
  for (const name of PROPERTY_NAMES) {
    const value = properties[name];
    if (value === undefined) continue;
    flags |= PROPERTY_FLAGS[name];
    if (typeof value === 'string') writer.shortString(value);
    else if (typeof value === 'number') writer.uint8(value);
    else if (typeof value === 'object') writeTable(writer, value);
    else writer.uint32(Number(BigInt.asUintN(32, value >> 32n))).uint32(Number(BigInt.asUintN(32, value)));
  }
  writer.buffer.writeUInt16BE(flags);
  return Buffer.from(writer.finish());
}
