import { Message } from '../model/message.js';
import { Reader, uint16At, uint32At } from '../model/wire/reader.js';
import { putUint16, putUint32, type Writer } from '../model/wire/writer.js';
import { CHECKSUM_SIZE } from './record.js';

/** One entry of a queue, or one pending delay, in a chunk's index. */
export interface Row {
  readonly slot: number;
  readonly priority: number;
  /** The id of the definition of its queue or exchange, or `NO_HOLDER`. */
  readonly holder: number;
  readonly bodySize: number;
  readonly deadline: number;
}

/** The holder of what is only paged out, and must not come back after a restart. */
export const NO_HOLDER = 0;
/** The state of a slot whose entry is gone. Any other state is how often the entry was delivered. */
export const REMOVED = 0xffff;

const ROW_SIZE = 23;
const [SLOT, PRIORITY, HOLDER, OFFSET, BODY_SIZE, DEADLINE] = [0, 2, 3, 7, 11, 15];
const LENGTH_SIZE = 4;
const DEAD_LETTERED = 1;

function rowStart(position: number): number {
  return CHECKSUM_SIZE + position * ROW_SIZE;
}

/** The rows of a chunk by rising slot, as they are stored. */
export class ChunkIndex {
  constructor(readonly bytes: Buffer) {}

  static allocate(rows: number): ChunkIndex {
    return new ChunkIndex(Buffer.allocUnsafe(rowStart(rows)));
  }

  get length(): number {
    return (this.bytes.length - CHECKSUM_SIZE) / ROW_SIZE;
  }

  slot(position: number): number {
    return uint16At(this.bytes, rowStart(position) + SLOT);
  }

  holder(position: number): number {
    return uint32At(this.bytes, rowStart(position) + HOLDER);
  }

  /** Where the row's message starts in the chunk's content. */
  offset(position: number): number {
    return uint32At(this.bytes, rowStart(position) + OFFSET);
  }

  bodySize(position: number): number {
    return uint32At(this.bytes, rowStart(position) + BODY_SIZE);
  }

  row(position: number): Row {
    return {
      slot: this.slot(position),
      priority: this.bytes[rowStart(position) + PRIORITY] as number,
      holder: this.holder(position),
      bodySize: this.bodySize(position),
      deadline: this.bytes.readDoubleBE(rowStart(position) + DEADLINE),
    };
  }

  set(position: number, row: Row, offset: number): void {
    const { bytes } = this;
    const at = rowStart(position);
    putUint16(bytes, at + SLOT, row.slot);
    bytes[at + PRIORITY] = row.priority;
    putUint32(bytes, at + HOLDER, row.holder);
    putUint32(bytes, at + OFFSET, offset);
    putUint32(bytes, at + BODY_SIZE, row.bodySize);
    bytes.writeDoubleBE(row.deadline, at + DEADLINE);
  }

  /** The position of a slot that has a row. */
  find(slot: number): number {
    if (slot < this.length && this.slot(slot) === slot) return slot;
    let low = 0;
    let high = this.length - 1;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.slot(middle) < slot) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

export function encodeStates(states: readonly number[]): Buffer {
  const bytes = Buffer.allocUnsafe(CHECKSUM_SIZE + 2 * states.length);
  for (let slot = 0; slot < states.length; slot++) putUint16(bytes, CHECKSUM_SIZE + 2 * slot, states[slot] as number);
  return bytes;
}

export function decodeStates(bytes: Buffer): number[] {
  const states = new Array<number>((bytes.length - CHECKSUM_SIZE) / 2);
  for (let slot = 0; slot < states.length; slot++) states[slot] = uint16At(bytes, CHECKSUM_SIZE + 2 * slot);
  return states;
}

/** What `writeMessage` takes, if the names are ASCII and there are no extra keys. */
export function storedSize(message: Message): number {
  return 21 + message.exchange.length + message.routingKey.length + message.contentSize;
}

export function writeMessage(writer: Writer, message: Message): void {
  const start = writer.advance(LENGTH_SIZE);
  writer.uint8(message.deadLettered ? DEAD_LETTERED : 0);
  writer.longString(message.exchange).longString(message.routingKey);
  writer.uint32(message.extraKeys.length);
  for (const key of message.extraKeys) writer.longString(key);
  writer.uint32(message.headEnd - message.headStart).bytes(message.head, message.headStart, message.headEnd);
  if (message.isInPieces) for (const piece of message.bodyPieces) writer.whole(piece);
  else writer.bytes(message.data, message.bodyStart, message.bodyStart + message.bodySize);
  writer.endSized(start);
}

export function messageEnd(content: Buffer, offset: number): number {
  return offset + LENGTH_SIZE + uint32At(content, offset);
}

/** Messages that are read one after another often have the same address. */
const lastRead = { exchange: '', routingKey: '' };

/** The message is a view of `content`. */
export function readMessage(content: Buffer, offset: number): Message {
  const reader = new Reader(content, offset + LENGTH_SIZE, messageEnd(content, offset));
  const flags = reader.uint8();
  lastRead.exchange = reader.longName(lastRead.exchange);
  lastRead.routingKey = reader.longName(lastRead.routingKey);
  const { exchange, routingKey } = lastRead;
  const keyCount = reader.uint32();
  const extraKeys = keyCount > 0 ? readTexts(reader, keyCount) : undefined;
  const headStart = reader.skip(reader.uint32());
  const { offset: bodyStart, end } = reader;
  const message = new Message(exchange, routingKey, content, headStart, bodyStart, content, bodyStart, end - bodyStart);
  if (extraKeys) message.extraKeys = extraKeys;
  message.deadLettered = (flags & DEAD_LETTERED) !== 0;
  return message;
}

function readTexts(reader: Reader, count: number): string[] {
  return Array.from({ length: count }, () => reader.longString());
}

/** For content that will be overwritten. */
export function copyMessage(content: Buffer, offset: number): Message {
  const message = Buffer.allocUnsafe(messageEnd(content, offset) - offset);
  content.copy(message, 0, offset);
  return readMessage(message, 0);
}
