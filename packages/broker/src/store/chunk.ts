import type { Entry } from '../model/entry.js';
import type { Message } from '../model/message.js';
import {
  ChunkIndex,
  copyMessage,
  encodeStates,
  messageEnd,
  REMOVED,
  type Row,
  storedSize,
  writeMessage,
} from './chunk-format.js';
import type { CommitSpace } from './commit-space.js';
import { CHECKSUM_SIZE, erase, put, type Write } from './record.js';

export const CHUNK_SLOTS = 512;
/** Large enough to spread the cost of a record, and small enough to be read whole for the sake of one message. */
const CHUNK_BYTES = 32 * 1024;
/** What an entry is taken to cost beside its body, when judging whether a chunk is worth compacting. */
const ENTRY_WEIGHT = 64;
const NO_ROWS = ChunkIndex.allocate(0);

interface FreshRow extends Row {
  readonly message: Message;
}

export interface ContentSource {
  messageAt(chunk: Chunk, offset: number): Message;
  /** The committed content, in a buffer that the next call may overwrite. */
  getUncopied(chunk: Chunk): Buffer;
}

/** Entries that were appended one after another, by any queues, and are stored together. Each keeps its slot. */
export class Chunk {
  live = 0;
  /** About how long its content is, with what has been appended since it was built. */
  size = 0;
  /** Whether the last commit left records of it. */
  onDisk = false;
  /** Whether the next commit has it on its list. */
  dirty = false;
  /** The content from when it is built until it is committed. Its memory is then used again. */
  unsaved: Buffer | undefined = undefined;
  /** The last slots, which `index` does not cover yet. A removed entry leaves a gap, and is never written. */
  private fresh: (FreshRow | undefined)[] = [];
  private lastMessage: Message | undefined = undefined;
  private liveWeight = 0;
  private builtWeight = 0;

  constructor(
    readonly id: number,
    private readonly source: ContentSource,
    private index: ChunkIndex = NO_ROWS,
    private readonly states: number[] = [],
  ) {
    for (let position = 0; position < index.length; position++) {
      const weight = index.bodySize(position) + ENTRY_WEIGHT;
      this.builtWeight += weight;
      if (!this.holds(index.slot(position))) continue;
      this.live++;
      this.liveWeight += weight;
    }
  }

  /** Whether it holds a message that is larger than a chunk should be, and so holds no other. */
  get oversized(): boolean {
    return this.index.bodySize(0) > CHUNK_BYTES;
  }

  /** Whether so little of its content is still needed that writing it again gives most of its space back. */
  get sparse(): boolean {
    return this.liveWeight * 3 < this.builtWeight && !this.oversized;
  }

  /** Whether it may hold an entry that is not on disk. */
  get unwritten(): boolean {
    return this.live > 0 && (this.unsaved !== undefined || this.fresh.length > 0);
  }

  hasRoomFor(message: Message): boolean {
    if (this.states.length === CHUNK_SLOTS) return false;
    return message === this.lastMessage || this.size + message.contentSize <= CHUNK_BYTES;
  }

  /** Returns the slot. The same message twice in a row, as in a fanout, is stored once. */
  append(holder: number, { priority, bodySize, deadline, returns }: Entry, message: Message): number {
    const slot = this.states.push(Math.min(returns, REMOVED - 1)) - 1;
    this.fresh.push({ slot, priority, holder, bodySize, deadline, message });
    if (message !== this.lastMessage) this.size += storedSize(message);
    this.lastMessage = message;
    this.live++;
    this.liveWeight += bodySize + ENTRY_WEIGHT;
    return slot;
  }

  /** Whether no commit has taken the entry up yet. */
  isFresh(slot: number): boolean {
    return slot >= this.firstFreshSlot;
  }

  row(slot: number): Row {
    return this.freshRow(slot) ?? this.index.row(this.index.find(slot));
  }

  deliveries(slot: number): number {
    return this.states[slot] as number;
  }

  setDeliveries(slot: number, count: number): void {
    this.states[slot] = Math.min(count, REMOVED - 1);
  }

  remove(slot: number, bodySize: number): void {
    if (this.isFresh(slot)) this.fresh[slot - this.firstFreshSlot] = undefined;
    this.states[slot] = REMOVED;
    this.live--;
    this.liveWeight -= bodySize + ENTRY_WEIGHT;
  }

  read(slot: number): Message {
    const fresh = this.freshRow(slot);
    if (fresh) return fresh.message;
    const offset = this.index.offset(this.index.find(slot));
    return this.unsaved ? copyMessage(this.unsaved, offset) : this.source.messageAt(this, offset);
  }

  /** Visits the live entries that its index covers. */
  forEachStored(visit: (slot: number, holder: number) => void): void {
    const { index } = this;
    for (let position = 0; position < index.length; position++) {
      if (this.holds(index.slot(position))) visit(index.slot(position), index.holder(position));
    }
  }

  /** Adds the writes that bring the disk up to date. */
  collect(writes: Write[], space: CommitSpace, compact: boolean): void {
    if (this.live === 0) {
      if (this.onDisk) writes.push(erase('index', this.id), erase('content', this.id), erase('states', this.id));
      this.startFrom(NO_ROWS, undefined);
      return;
    }
    if (compact || this.fresh.length > 0) this.rebuild(space);
    if (this.unsaved) writes.push(put('index', this.id, this.index.bytes), put('content', this.id, this.unsaved));
    writes.push(put('states', this.id, encodeStates(this.states)));
  }

  private holds(slot: number): boolean {
    return this.states[slot] !== REMOVED;
  }

  private get firstFreshSlot(): number {
    return this.states.length - this.fresh.length;
  }

  private freshRow(slot: number): FreshRow | undefined {
    return this.isFresh(slot) ? this.fresh[slot - this.firstFreshSlot] : undefined;
  }

  /** Builds the index and the content anew, from the live entries alone. */
  private rebuild(space: CommitSpace): void {
    const index = ChunkIndex.allocate(this.live);
    const writer = space.writerFor(
      CHECKSUM_SIZE + (this.fresh.length > 0 ? this.size : Math.min(this.liveWeight, CHUNK_BYTES)),
    );
    writer.advance(CHECKSUM_SIZE);
    let content = this.unsaved;
    let position = 0;
    let offset = 0;
    let previous: Message | number | undefined;
    for (let old = 0; old < this.index.length; old++) {
      const row = this.index.row(old);
      if (!this.holds(row.slot)) continue;
      const from = this.index.offset(old);
      if (from !== previous) {
        offset = writer.offset;
        content ??= this.source.getUncopied(this);
        writer.bytes(content, from, messageEnd(content, from));
        previous = from;
      }
      index.set(position++, row, offset);
    }
    for (const row of this.fresh) {
      if (row === undefined) continue;
      if (row.message !== previous) {
        offset = writer.offset;
        writeMessage(writer, row.message);
        previous = row.message;
      }
      index.set(position++, row, offset);
    }
    this.startFrom(index, writer.finish());
  }

  private startFrom(index: ChunkIndex, content: Buffer | undefined): void {
    this.index = index;
    this.unsaved = content;
    this.size = content?.length ?? 0;
    this.builtWeight = this.liveWeight;
    this.fresh = [];
    this.lastMessage = undefined;
  }
}
