import { Entry } from '../model/entry.js';
import type { Message } from '../model/message.js';
import { unwrittenWeight } from '../model/store.js';
import { CHUNK_SLOTS, Chunk } from './chunk.js';
import { ChunkIndex, decodeStates } from './chunk-format.js';
import { ChunkMap } from './chunk-map.js';
import { CommitSpace } from './commit-space.js';
import type { Changes, Committer, Settle } from './committer.js';
import { ContentCache } from './content-cache.js';
import type { Database } from './database.js';
import { MoveGuard } from './move-guard.js';
import type { Write } from './record.js';

/** A chunk that consumers are working through is sparse for a moment too, and then empty: it gets time to be. */
const COMMITS_BEFORE_COMPACTING = 16;
const COMPACTIONS_PER_COMMIT = 16;

/** A delivery does not wait for the disk, so after a crash any stored message may have been delivered. */
export interface Run {
  /** False once the broker has stopped in good order. */
  readonly running: boolean;
  /** Messages in chunks with a lower id have been through a crash, and are marked redelivered. */
  readonly crashedBelow: number;
}

/** Where an entry is stored, as `Entry.storeRef` holds it. No two entries of one run have the same. */
export function refOf(chunk: Chunk, slot: number): number {
  return chunk.id * CHUNK_SLOTS + slot;
}

/** Every stored message of the broker, in the order of arrival, and what the next commit must write about them. */
export class Chunks implements Changes {
  readonly crashedBelow: number;
  private readonly chunks = new ChunkMap();
  private readonly cache: ContentCache;
  private readonly guard = new MoveGuard();
  private readonly space = new CommitSpace();
  private dirty = new Set<Chunk>();
  /** Each with the number of the commit that found it sparse. */
  private readonly sparse = new Map<Chunk, number>();
  private commits = 0;
  /** The weight of the entries that no commit has taken up, and of those whose commit has yet to succeed. */
  private freshWeight = 0;
  private collectedWeight = 0;
  private tail: Chunk;

  constructor(
    database: Database,
    private readonly committer: Committer,
    lastRun: Run,
  ) {
    this.cache = new ContentCache(database);
    let nextId = lastRun.crashedBelow;
    for (const [id, index] of database.all('index')) {
      const chunk = new Chunk(id, this.cache, new ChunkIndex(index), decodeStates(database.getUncopied('states', id)));
      chunk.onDisk = true;
      this.chunks.add(chunk);
      if (chunk.sparse) this.sparse.set(chunk, 0);
      nextId = Math.max(nextId, id + 1);
    }
    this.tail = this.create(nextId);
    this.crashedBelow = lastRun.running ? nextId : lastRun.crashedBelow;
  }

  get unwritten(): number {
    return this.freshWeight + this.collectedWeight;
  }

  all(): Iterable<Chunk> {
    return this.chunks.values();
  }

  /** Returns the entry's ref. */
  append(holder: number, entry: Entry, message: Message): number {
    const full = this.tail;
    if (!full.hasRoomFor(message)) {
      if (full.live === 0) this.chunks.delete(full);
      this.tail = this.create(full.id + 1);
    }
    const chunk = this.tail;
    const { size } = chunk;
    const slot = chunk.append(holder, entry, message);
    this.freshWeight += unwrittenWeight(entry.bodySize);
    this.guard.appended();
    this.touch(chunk);
    this.committer.added(chunk.size - size);
    return refOf(chunk, slot);
  }

  /** The entry that the last run left there. */
  entryAt(ref: number, seq: number): Entry {
    const chunk = this.find(ref) as Chunk;
    const { slot, bodySize, priority, deadline } = chunk.row(ref % CHUNK_SLOTS);
    // A zero that was read as a float would take a heap object in each entry.
    const entry = new Entry(seq, undefined, bodySize, priority, deadline === 0 ? 0 : deadline);
    entry.returns = chunk.deliveries(slot);
    entry.crashed = chunk.id < this.crashedBelow;
    entry.logged = true;
    entry.storeRef = ref;
    return entry;
  }

  read(ref: number): Message {
    return (this.find(ref) as Chunk).read(ref % CHUNK_SLOTS);
  }

  setDeliveries(ref: number, count: number): void {
    const chunk = this.find(ref) as Chunk;
    chunk.setDeliveries(ref % CHUNK_SLOTS, count);
    this.touch(chunk);
  }

  /** Giving `bodySize` saves looking it up. */
  remove(ref: number, bodySize?: number): void {
    const chunk = this.find(ref) as Chunk;
    const slot = ref % CHUNK_SLOTS;
    const size = bodySize ?? chunk.row(slot).bodySize;
    if (chunk.isFresh(slot)) this.freshWeight -= unwrittenWeight(size);
    chunk.remove(slot, size);
    if (chunk.live === 0 && chunk !== this.tail) this.chunks.delete(chunk);
    this.guard.removedFrom(chunk);
    this.touch(chunk);
  }

  collect(writes: Write[]): Settle {
    const batch = this.dirty;
    this.dirty = new Set();
    for (const chunk of batch) chunk.dirty = false;
    this.collectedWeight += this.freshWeight;
    this.freshWeight = 0;
    const compacted = this.takeSparse(COMPACTIONS_PER_COMMIT + batch.size);
    for (const chunk of compacted) batch.add(chunk);
    const kept = new Set<Chunk>();
    for (const chunk of batch) {
      chunk.collect(writes, this.space, compacted.has(chunk));
      if (chunk.live > 0) kept.add(chunk);
      if (chunk.live === 0 || chunk.unsaved) this.cache.forget(chunk);
      if (!chunk.sparse) this.sparse.delete(chunk);
      else if (!this.sparse.has(chunk)) this.sparse.set(chunk, this.commits);
    }
    const settleMoves = this.guard.collect();
    return (committed) => {
      settleMoves(committed);
      if (committed) this.saved(batch, kept);
      else for (const chunk of batch) this.touch(chunk);
    };
  }

  /** Erases up to `limit` empty chunks ahead of everything else, which a full disk may need first. */
  collectErasures(writes: Write[], limit: number): Settle {
    const batch = new Set<Chunk>();
    const moving = [...this.dirty].some((chunk) => chunk.unwritten);
    for (const chunk of this.dirty) {
      if (chunk.live > 0 || !chunk.onDisk || (moving && this.guard.isSource(chunk))) continue;
      chunk.collect(writes, this.space, false);
      if (batch.add(chunk).size === limit) break;
    }
    return (committed) => {
      for (const chunk of batch) chunk.onDisk = !committed;
    };
  }

  private find(ref: number): Chunk | undefined {
    return this.chunks.get(Math.floor(ref / CHUNK_SLOTS));
  }

  private touch(chunk: Chunk): void {
    if (chunk.dirty) return;
    chunk.dirty = true;
    this.dirty.add(chunk);
    this.committer.changed();
  }

  private create(id: number): Chunk {
    const chunk = new Chunk(id, this.cache);
    this.chunks.add(chunk);
    return chunk;
  }

  private takeSparse(limit: number): Set<Chunk> {
    const taken = new Set<Chunk>();
    for (const [chunk, since] of this.sparse) {
      if (taken.size === limit || this.commits - since < COMMITS_BEFORE_COMPACTING) break;
      taken.add(chunk);
    }
    return taken;
  }

  private saved(batch: Set<Chunk>, kept: Set<Chunk>): void {
    this.commits++;
    this.space.reuse();
    this.collectedWeight = 0;
    for (const chunk of batch) {
      chunk.onDisk = kept.has(chunk);
      chunk.unsaved = undefined;
    }
  }
}
