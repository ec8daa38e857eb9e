import { messageOf, ValidationError } from '../errors.js';
import type { Message } from '../message.js';
import { SCALARS } from './json/scalars.js';

const HEADER_TYPES = new Set<unknown>([String, Number, Boolean, BigInt, Date]);

/** A `BigDecimal` arrives as amqplib gives AMQP's decimal type. */
function digitsOfDecimal(header: unknown): string | undefined {
  const { '!': type, value } = header as { '!'?: string; value: { places: number; digits: number } };
  if (type !== 'decimal') return undefined;
  const { places, digits } = value;
  const padded = String(Math.abs(digits)).padStart(places + 1, '0');
  return `${digits < 0 ? '-' : ''}${places > 0 ? `${padded.slice(0, -places)}.${padded.slice(-places)}` : padded}`;
}

/** Reads one header as the type that is declared for it, since STOMP sends all as text and .NET sends text as bytes. */
export function readHeaderAs(name: string, type: unknown): ((message: Message) => unknown) | undefined {
  const convert = HEADER_TYPES.has(type) ? SCALARS.get(type) : undefined;
  if (!convert) return undefined;
  return ({ properties }: Message): unknown => {
    const value = properties.getHeader(name);
    if (value === undefined || value === null) return value;
    try {
      return convert(Buffer.isBuffer(value) ? value.toString() : (digitsOfDecimal(value) ?? value));
    } catch (cause) {
      throw new ValidationError(`The header ${JSON.stringify(name)} ${messageOf(cause)}.`, { cause });
    }
  };
}
