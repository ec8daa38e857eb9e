import type { Message } from '../model/message.js';
import type { Chunk, ContentSource } from './chunk.js';
import { copyMessage, readMessage } from './chunk-format.js';
import type { Database } from './database.js';

const CACHE_BYTES = 16 * 1024 * 1024;
const REMEMBERED_MISSES = 32;

/**
 * Reads committed messages. A queue that needs one message of a chunk soon needs the next, so a chunk that is asked for
 * twice is kept, and so is the one after it; delays fall due in any order, and would only churn the heap if each kept a
 * whole chunk.
 */
export class ContentCache implements ContentSource {
  // Two generations, each dropped whole, need no bookkeeping for each read.
  private recent = new Map<Chunk, Buffer>();
  private older = new Map<Chunk, Buffer>();
  private recentBytes = 0;
  private readonly missedIds = new Float64Array(REMEMBERED_MISSES).fill(-1);
  private misses = 0;
  private keptId = Number.NaN;

  constructor(private readonly database: Database) {}

  messageAt(chunk: Chunk, offset: number): Message {
    const kept = this.recent.get(chunk) ?? this.older.get(chunk);
    if (kept) return readMessage(kept, offset);
    if (chunk.oversized || chunk.id === this.keptId + 1 || this.missedIds.includes(chunk.id)) {
      return readMessage(this.keep(chunk, this.database.get('content', chunk.id)), offset);
    }
    this.missedIds[this.misses++ % REMEMBERED_MISSES] = chunk.id;
    return copyMessage(this.getUncopied(chunk), offset);
  }

  getUncopied(chunk: Chunk): Buffer {
    return this.database.getUncopied('content', chunk.id);
  }

  forget(chunk: Chunk): void {
    this.recent.delete(chunk);
    this.older.delete(chunk);
  }

  private keep(chunk: Chunk, content: Buffer): Buffer {
    if (this.recentBytes > CACHE_BYTES / 2) {
      this.older = this.recent;
      this.recent = new Map();
      this.recentBytes = 0;
    }
    this.recent.set(chunk, content);
    this.keptId = chunk.id;
    this.recentBytes += content.length;
    return content;
  }
}
