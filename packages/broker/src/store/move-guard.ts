import type { Chunk } from './chunk.js';

/**
 * Dead-lettering, the end of a delay and a transaction each remove and append in one turn. On a full disk, empty chunks
 * are erased ahead of the appends; erasing the source of such a move would let a crash lose the message.
 */
export class MoveGuard {
  /** Defined while commits are failing. */
  private sources: Set<Chunk> | undefined = undefined;
  private turn: { appended: boolean; readonly removedFrom: Set<Chunk> } | undefined = undefined;

  /** Nobody watched what happened to the chunks of the first commit that failed, so all of them count as sources. */
  start(unwatched: Iterable<Chunk>): void {
    this.sources ??= new Set(unwatched);
  }

  stop(): void {
    this.sources = undefined;
  }

  appended(): void {
    if (this.sources) this.currentTurn().appended = true;
  }

  removedFrom(chunk: Chunk): void {
    if (this.sources) this.currentTurn().removedFrom.add(chunk);
  }

  mayErase(chunk: Chunk): boolean {
    return !this.sources?.has(chunk);
  }

  private currentTurn(): NonNullable<MoveGuard['turn']> {
    if (this.turn) return this.turn;
    const turn = { appended: false, removedFrom: new Set<Chunk>() };
    this.turn = turn;
    queueMicrotask(() => {
      this.turn = undefined;
      if (turn.appended) for (const chunk of turn.removedFrom) this.sources?.add(chunk);
    });
    return turn;
  }
}
