import type { Chunk, ContentSource } from './chunk.js';
import type { Database } from './database.js';

const CACHE_BYTES = 16 * 1024 * 1024;

/** The contents that were read last, since a queue that needs one message of a chunk soon needs the next. */
export class ContentCache implements ContentSource {
  // Two generations, each dropped whole, need no bookkeeping for each read.
  private recent = new Map<Chunk, Buffer>();
  private older = new Map<Chunk, Buffer>();
  private recentBytes = 0;

  constructor(private readonly database: Database) {}

  contentOf(chunk: Chunk): Buffer {
    return this.recent.get(chunk) ?? this.keep(chunk, this.older.get(chunk) ?? this.database.get('content', chunk.id));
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
    this.recentBytes += content.length;
    return content;
  }
}
