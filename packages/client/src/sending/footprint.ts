// Estimates of the memory that a message keeps alive while it waits to be sent.
import type { Publication } from '../connection/wire.js';
import { Message, sizeOf, wireFormOf } from '../message.js';

/** A send's own objects, its promise and a generated id. */
const OVERHEAD_BYTES = 700;
const VALUE_BYTES = 24;
const OBJECT_BYTES = 64;
/** Headers that reach this are too large for a frame, or contain themselves. */
const MAX_VALUES = 100_000;
/** The objects of a payload, for each byte of their JSON. */
const PAYLOAD_FACTOR = 2;

/** What the template adds to a publication. */
type FromTemplate = Publication & { readonly payload?: unknown; readonly passedHooks?: boolean };

/** Text beyond Latin-1 takes two bytes a character, which is worth looking for only in long text. */
function textBytes(text: string | undefined): number {
  if (typeof text !== 'string') return 0;
  return text.length > 256 && /[\u0100-\uffff]/.test(text) ? 2 * text.length : text.length;
}

function headerBytes(headers: object): number {
  let bytes = 0;
  let values = 0;
  let nested: object[] | undefined;
  for (let table: object | undefined = headers; table && values < MAX_VALUES; table = nested?.pop()) {
    for (const name in table) {
      const value = (table as Record<string, unknown>)[name];
      values++;
      bytes += VALUE_BYTES + name.length;
      if (typeof value === 'string') bytes += textBytes(value);
      if (typeof value !== 'object' || value === null) continue;
      bytes += OBJECT_BYTES;
      nested ??= [];
      if (ArrayBuffer.isView(value)) bytes += value.byteLength;
      else nested.push(value);
    }
  }
  return bytes;
}

export function footprintOf(message: Message): number {
  const { properties } = message;
  const texts =
    textBytes(properties.contentType) +
    textBytes(properties.contentEncoding) +
    textBytes(properties.correlationId) +
    textBytes(properties.replyTo) +
    textBytes(properties.messageId) +
    textBytes(properties.type) +
    textBytes(properties.userId) +
    textBytes(properties.appId);
  return OVERHEAD_BYTES + sizeOf(message) + texts + headerBytes(properties.headers);
}

/** The memory of a payload that the send cannot let go of. */
export function heldByHooks({ passedHooks, payload, message }: FromTemplate): number {
  if (!passedHooks || payload instanceof Message || ArrayBuffer.isView(payload)) return 0;
  if (typeof payload === 'string') return textBytes(payload);
  return typeof payload === 'object' ? PAYLOAD_FACTOR * message.body.length : 0;
}

/** A received body is a view of all that the socket read with it, which may be a thousand times its size. */
export function releaseReadBuffer(message: Message): void {
  if (wireFormOf(message.properties) === undefined) return;
  const { body } = message;
  if (body.buffer?.byteLength > 2 * body.length + Buffer.poolSize) message.body = Buffer.from(body);
}
