import { EMPTY_TABLE, type Field, type FieldTable } from './fields.js';
import { encodeProperties, PROPERTY_FLAGS, type Properties, readProperties } from './properties.js';
import { copyBytes } from './wire/copy.js';
import { Reader, uint32At } from './wire/reader.js';
import { skipTable, writeField } from './wire/table.js';
import { TableCursor } from './wire/table-cursor.js';
import { Writer } from './wire/writer.js';

const NOTHING = Buffer.alloc(0);
const PERSISTENT = 2;
const NO_KEYS: readonly string[] = [];
const scanner = new Reader(NOTHING);
const cursor = new TableCursor();

/** Rewritten properties are packed into shared slabs, which `Memory` treats as it does a socket's chunks. */
const SLAB_SIZE = 64 * 1024;
const ROOM_TO_GROW = 512;
let slabWriter = new Writer(0);

const { contentType, contentEncoding, headers, deliveryMode, priority, timestamp, expiration, replyTo, userId } =
  PROPERTY_FLAGS;
/** In place of the unused lowest property flag: the headers may hold `CC` or `BCC`. */
const COPIES = 1;
const NEEDS_CHECKS = COPIES | expiration | replyTo | userId;

/**
 * A message, shared by every queue that it was routed to. Its content never changes. The properties stay the bytes
 * that arrived, `head[headStart..headEnd]`, and the body is `bodySize` bytes of `data` from `bodyStart`.
 */
export class Message {
  persistent = false;
  /** The `priority` property, or 0. */
  priority = 0;
  /** The routing keys that the `CC` and `BCC` headers added. A store keeps them, since `BCC` is removed. */
  extraKeys: readonly string[] = NO_KEYS;
  /** Whether its `x-death` header is the broker's own, and not one that a client sent. A store keeps this too. */
  deadLettered = false;
  /** Its place among the messages that `Memory` has yet to copy out of a socket's chunk, or -1. */
  slot = -1;
  /** How many entries hold this message in memory. */
  holders = 0;
  private flags = 0;
  private decoded: Properties | undefined = undefined;

  /** Throws a `ReplyError` if the properties are malformed. They are not checked if they are rewritten from a `source`. */
  constructor(
    readonly exchange: string,
    readonly routingKey: string,
    public head: Buffer,
    public headStart: number,
    public headEnd: number,
    private content: Buffer | Buffer[],
    public bodyStart: number,
    readonly bodySize: number,
    source?: Message,
  ) {
    if (source) this.inherit(source);
    else this.scan(scanner.reset(head, headStart, headEnd));
  }

  /** `properties` are either decoded, or the bytes that `propertyBytes` gave. */
  static of(exchange: string, routingKey: string, properties: Properties | Buffer, body: Buffer): Message {
    const head = Buffer.isBuffer(properties) ? properties : encodeProperties(properties);
    return new Message(exchange, routingKey, head, 0, head.length, body, 0, body.length);
  }

  get data(): Buffer {
    if (Array.isArray(this.content)) this.content = Buffer.concat(this.content, this.bodySize);
    return this.content;
  }

  /** A large body stays in the pieces that the socket gave, until something needs it whole. */
  get isInPieces(): boolean {
    return Array.isArray(this.content);
  }

  get bodyPieces(): readonly Buffer[] {
    return Array.isArray(this.content) ? this.content : [this.body];
  }

  get body(): Buffer {
    return this.data.subarray(this.bodyStart, this.bodyStart + this.bodySize);
  }

  get propertyBytes(): Buffer {
    return this.head.subarray(this.headStart, this.headEnd);
  }

  /** The bytes of the properties and the body together. */
  get contentSize(): number {
    return this.headEnd - this.headStart + this.bodySize;
  }

  /** Decoded on first use, and remembered until `forgetProperties`. */
  get properties(): Readonly<Properties> {
    this.decoded ??= readProperties(new Reader(this.head, this.headStart, this.headEnd));
    return this.decoded;
  }

  get headers(): FieldTable {
    return (this.flags & headers && this.properties.headers) || EMPTY_TABLE;
  }

  /** One header, found without decoding the others. */
  header(name: string): Field | undefined {
    if (this.decoded) return this.headers.get(name);
    return this.openHeaders(cursor).find(name) ? cursor.field() : undefined;
  }

  openHeaders(entries: TableCursor): TableCursor {
    return this.flags & headers ? entries.open(this.head, this.offsetOf(headers)) : entries.openEmpty();
  }

  /** The `expiration` property in milliseconds, or `Infinity`. */
  get ttl(): number {
    if (!(this.flags & expiration)) return Infinity;
    return Number(scanner.reset(this.head, this.offsetOf(expiration), this.headEnd).name());
  }

  /** Whether it has a property that the broker must look at before routing it. */
  get needsChecks(): boolean {
    return (this.flags & NEEDS_CHECKS) !== 0;
  }

  /** Decoded properties take many times the memory of their bytes, so a waiting message does not keep them. */
  forgetProperties(): void {
    this.decoded = undefined;
  }

  /** The same body with some properties changed, and optionally another address. */
  with(changes: Properties, exchange: string = this.exchange, routingKey: string = this.routingKey): Message {
    const head = encodeProperties({ ...this.properties, ...changes });
    const copy = new Message(exchange, routingKey, head, 0, head.length, this.content, this.bodyStart, this.bodySize);
    copy.extraKeys = this.extraKeys;
    copy.deadLettered = this.deadLettered;
    return copy;
  }

  withHeader(name: string, field: Field): Message {
    return this.rewritten((writer) => {
      const { end: first, limit } = this.openHeaders(cursor);
      const found = cursor.find(name);
      writeField(writer.bytes(this.head, first, found ? cursor.start : limit).shortString(name), field);
      if (found) writer.bytes(this.head, cursor.end, limit);
    }, true);
  }

  /** As `with`, but nothing is decoded: `writeHeaders` writes the entries of the new table. */
  rewritten(
    writeHeaders: (writer: Writer) => void,
    keepsExpiration: boolean,
    exchange: string = this.exchange,
    routingKey: string = this.routingKey,
    becomesPersistent = false,
  ): Message {
    const { head, headStart, headEnd, content, bodyStart, bodySize } = this;
    const room = headEnd - headStart + ROOM_TO_GROW;
    if (slabWriter.offset + room > slabWriter.buffer.length) slabWriter = new Writer(Math.max(room, SLAB_SIZE));
    const writer = slabWriter;
    const start = writer.offset;
    const flags = (this.flags | headers | (becomesPersistent ? deliveryMode : 0)) & ~(keepsExpiration ? 0 : expiration);
    writer.uint16(flags & ~COPIES).bytes(head, headStart + 2, this.offsetOf(headers));
    const table = writer.advance(4);
    writeHeaders(writer);
    writer.endSized(table);
    if (becomesPersistent) writer.uint8(PERSISTENT);
    const rest = this.offsetOf(becomesPersistent ? priority : deliveryMode);
    if (this.flags & ~flags) {
      writer.bytes(head, rest, this.offsetOf(expiration)).bytes(head, this.offsetOf(expiration >> 1), headEnd);
    } else writer.bytes(head, rest, headEnd);
    const { buffer, offset } = writer;
    const copy = new Message(exchange, routingKey, buffer, start, offset, content, bodyStart, bodySize, this);
    copy.flags = flags;
    copy.persistent ||= becomesPersistent;
    return copy;
  }

  /** Copies the content to `slab` at `at`, and lets go of where it was. Returns the offset after it. */
  moveTo(slab: Buffer, at: number): number {
    const bodyAt = at + this.headEnd - this.headStart;
    copyBytes(this.head, this.headStart, this.headEnd, slab, at);
    copyBytes(this.data, this.bodyStart, this.bodyStart + this.bodySize, slab, bodyAt);
    this.head = this.content = slab;
    this.headStart = at;
    this.headEnd = this.bodyStart = bodyAt;
    return bodyAt + this.bodySize;
  }

  /** As `moveTo`, for a body so large that what else it keeps alive does not matter. */
  moveProperties(): void {
    this.head = Buffer.from(this.propertyBytes);
    this.headStart = 0;
    this.headEnd = this.head.length;
  }

  /** Where a property is in `head`, or would be. */
  private offsetOf(property: number): number {
    const { head, flags } = this;
    let at = this.headStart + 2;
    for (let flag = contentType; flag > property; flag >>= 1) {
      if (!(flags & flag)) continue;
      if (flag === headers) at += 4 + uint32At(head, at);
      else if (flag === deliveryMode || flag === priority) at += 1;
      else at += flag === timestamp ? 8 : 1 + (head[at] as number);
    }
    return at;
  }

  private inherit(source: Message): void {
    this.persistent = source.persistent;
    this.priority = source.priority;
    this.extraKeys = source.extraKeys;
    this.deadLettered = source.deadLettered;
  }

  private scan(reader: Reader): void {
    let flags = reader.uint16() & ~3;
    if (flags & contentType) reader.skip(reader.uint8());
    if (flags & contentEncoding) reader.skip(reader.uint8());
    if (flags & headers && skipTable(reader)) flags |= COPIES;
    if (flags & deliveryMode) this.persistent = reader.uint8() === PERSISTENT;
    if (flags & priority) this.priority = reader.uint8();
    for (let flag = priority >> 1; reader.offset < reader.end || flags & (2 * flag - 2); flag >>= 1) {
      if (flag < 4) reader.expectEnd();
      if (flags & flag) reader.skip(flag === timestamp ? 8 : reader.uint8());
    }
    this.flags = flags;
  }
}
