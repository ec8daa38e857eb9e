// One sender's messages have, as a rule, the same properties but for their ids. Decoding them once is enough.
import type { MessageProperties } from 'amqplib';
import type { WireForm } from '../message.js';
import { BASIC_CLASS, BODY_SIZE_AT, FLAGS_AT, splitProperties, toWireForm } from './header-frame.js';

const LONGEST_FRAME = 512;
/** Properties that never repeat, as with a trace in each, are learnt again ever more rarely. */
const MOST_PASSED_OVER = 256;
const CHANNEL_END = 3;
const LAST_ASCII = 0x7f;

export type DecodedProperties = MessageProperties & { wireForm?: WireForm };

/** In the shape that amqplib gives it. */
export interface HeaderFrame {
  id: number;
  channel: number;
  size: number;
  fields: DecodedProperties;
}

/** Where an id's text lies in the frame. */
interface Span {
  readonly from: number;
  readonly to: number;
}

interface Model {
  readonly frame: Buffer;
  readonly fields: DecodedProperties;
  readonly correlationId: Span;
  readonly messageId: Span;
}

export class RepeatedProperties {
  private model: Model | undefined;
  private misses = 0;
  private learnAt = 1;

  /** The frame lies in `bytes` from `at` up to `end`. Returns nothing if it has to be decoded. */
  read(bytes: Buffer, at: number, end: number): HeaderFrame | undefined {
    const { model } = this;
    if (!model || end - at !== model.frame.length || !matches(bytes, at, model)) return undefined;
    this.misses = 0;
    this.learnAt = 1;
    let size = 0;
    for (let index = at + BODY_SIZE_AT; index < at + FLAGS_AT; index++) size = size * 256 + (bytes[index] as number);
    const wireForm = toWireForm(bytes, at, end);
    const fields = { ...model.fields };
    fields.wireForm = wireForm;
    fields.headers &&= { ...fields.headers };
    fields.correlationId &&= wireForm.slice(model.correlationId.from - FLAGS_AT, model.correlationId.to - FLAGS_AT);
    fields.messageId &&= wireForm.slice(model.messageId.from - FLAGS_AT, model.messageId.to - FLAGS_AT);
    return { id: BASIC_CLASS, channel: ((bytes[at + 1] as number) << 8) | (bytes[at + 2] as number), size, fields };
  }

  /** Call this with each header frame that was decoded, before anybody can change its fields. */
  learn(bytes: Buffer, at: number, end: number, fields: DecodedProperties): void {
    if (++this.misses < this.learnAt) return;
    this.learnAt = this.misses + Math.min(this.misses, MOST_PASSED_OVER);
    if (end - at > LONGEST_FRAME || !isFlat(fields.headers)) return;
    const frame = Buffer.allocUnsafeSlow(end - at);
    bytes.copy(frame, 0, at, end);
    const parts = splitProperties(frame);
    const messageId = spanOf(parts.messageId, frame.length);
    const correlationId = spanOf(parts.correlationId, messageId.from);
    // A frame that ends before its properties do is left to amqplib.
    if (Object.values(parts).reduce((sum, { length }) => sum + length, FLAGS_AT + 3) !== frame.length) return;
    this.model = {
      frame,
      fields: { ...fields, headers: fields.headers && { ...fields.headers } },
      messageId,
      correlationId,
    };
  }
}

function spanOf(property: Buffer | undefined, otherwise: number): Span {
  if (!property) return { from: otherwise, to: otherwise };
  return { from: property.byteOffset + 1, to: property.byteOffset + property.length };
}

/** Whether a shallow copy shares nothing. */
function isFlat(headers: object | undefined): boolean {
  if (headers === undefined) return true;
  return (
    Object.getPrototypeOf(headers) === Object.prototype &&
    Object.values(headers).every((value) => typeof value !== 'object')
  );
}

function matches(bytes: Buffer, at: number, { frame, correlationId, messageId }: Model): boolean {
  return (
    bytes[at] === frame[0] &&
    isSame(bytes, at, frame, CHANNEL_END, BODY_SIZE_AT) &&
    isSame(bytes, at, frame, FLAGS_AT, correlationId.from) &&
    isAscii(bytes, at, correlationId) &&
    isSame(bytes, at, frame, correlationId.to, messageId.from) &&
    isAscii(bytes, at, messageId) &&
    isSame(bytes, at, frame, messageId.to, frame.length)
  );
}

function isSame(bytes: Buffer, at: number, frame: Buffer, from: number, to: number): boolean {
  for (let index = from; index < to; index++) if (bytes[at + index] !== frame[index]) return false;
  return true;
}

/** Only then does the wire form hold an id's text as it is. */
function isAscii(bytes: Buffer, at: number, { from, to }: Span): boolean {
  for (let index = from; index < to; index++) if ((bytes[at + index] as number) > LAST_ASCII) return false;
  return true;
}
