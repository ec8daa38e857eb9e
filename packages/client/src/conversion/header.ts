import { messageOf, ValidationError } from '../errors.js';
import type { Message } from '../message.js';
import { SCALARS } from './json/scalars.js';

const HEADER_TYPES = new Set<unknown>([String, Number, Boolean]);

/** Reads one header as a string, number or boolean, since STOMP sends all as text and .NET sends text as bytes. */
export function readHeaderAs(name: string, type: unknown): ((message: Message) => unknown) | undefined {
  const convert = HEADER_TYPES.has(type) ? SCALARS.get(type) : undefined;
  if (!convert) return undefined;
  return ({ properties }: Message): unknown => {
    const value = properties.getHeader(name);
    if (value === undefined || value === null) return value;
    try {
      return convert(Buffer.isBuffer(value) ? value.toString() : value);
    } catch (cause) {
      throw new ValidationError(`The header ${JSON.stringify(name)} ${messageOf(cause)}.`, { cause });
    }
  };
}
