import type { Chunk } from './chunk.js';
import type { Settle } from './committer.js';

/**
 * Dead-lettering, the end of a delay and a transaction each remove and append in one turn. On a full disk, empty chunks
 * are erased ahead of the appends; erasing the source of such a move would let a crash lose the message.
 */
export class MoveGuard {
  /** The chunks that lost an entry in a turn with an append, since the last commit. */
  private sources = new Set<Chunk>();
  private inTurn = false;
  private appendedInTurn = false;
  private removedInTurn: Chunk[] = [];

  appended(): void {
    this.appendedInTurn = true;
    this.watchTurn();
  }

  removedFrom(chunk: Chunk): void {
    if (this.removedInTurn.at(-1) !== chunk) this.removedInTurn.push(chunk);
    this.watchTurn();
  }

  isSource(chunk: Chunk): boolean {
    return this.sources.has(chunk);
  }

  /** A commit of every move so far begins. */
  collect(): Settle {
    const { sources } = this;
    this.sources = new Set();
    return (committed) => {
      if (!committed) for (const chunk of sources) this.sources.add(chunk);
    };
  }

  private watchTurn(): void {
    if (this.inTurn) return;
    this.inTurn = true;
    // A tick, since it runs only when the microtasks are done, in which the model finishes what it has put off.
    queueMicrotask(() => process.nextTick(() => this.endTurn()));
  }

  private endTurn(): void {
    if (this.appendedInTurn) for (const chunk of this.removedInTurn) this.sources.add(chunk);
    this.removedInTurn = [];
    this.inTurn = this.appendedInTurn = false;
  }
}
