import type { Frame } from './frame.js';
import { StompError } from './stomp-error.js';

/** Python's clients write `True` and `False`. Any other value counts as absent, as on RabbitMQ. */
export function booleanHeader({ headers }: Frame, name: string): boolean | undefined {
  const value = headers.get(name);
  if (value === 'true' || value === 'True') return true;
  return value === 'false' || value === 'False' ? false : undefined;
}

export function integerHeader(frame: Frame, name: string, min: number, max: number): number | undefined {
  return frame.headers.has(name) ? Number(longHeader(frame, name, BigInt(min), BigInt(max))) : undefined;
}

export function longHeader({ headers }: Frame, name: string, min: bigint, max: bigint): bigint | undefined {
  const text = headers.get(name);
  if (text === undefined) return undefined;
  if (/^ *[+-]?\d{1,40} *$/.test(text) && BigInt(text) >= min && BigInt(text) <= max) return BigInt(text);
  throw invalidHeader(`'${name}' must be a whole number from ${min} to ${max}.\n`);
}

/** Refuses a text that AMQP could not carry as a name, a routing key or a property. */
export function shortText<Text extends string | undefined>(text: Text, description: string): Text {
  if (text !== undefined && text.length > 85 && Buffer.byteLength(text) > 255)
    throw invalidHeader(`${description} may be at most 255 bytes long.\n`);
  return text;
}

/** A header's value is a slice that keeps all its frame's headers alive. This is a copy, for keeping. */
export function detached(value: string): string {
  return ` ${value}`.slice(1);
}

export function invalidHeader(detail: string): StompError {
  return new StompError('Invalid header', detail);
}
