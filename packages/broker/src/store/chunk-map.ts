import type { Chunk } from './chunk.js';

const PLACES = 64;

/** Chunks by id. A move goes back and forth between a few, so the latest answers are remembered, even that one is gone. */
export class ChunkMap {
  private readonly all = new Map<number, Chunk>();
  private readonly askedIds = new Float64Array(PLACES).fill(-1);
  private readonly answers = new Array<Chunk | undefined>(PLACES).fill(undefined);

  get(id: number): Chunk | undefined {
    const place = id & (PLACES - 1);
    if (this.askedIds[place] !== id) this.remember(id, this.all.get(id));
    return this.answers[place];
  }

  add(chunk: Chunk): void {
    this.all.set(chunk.id, chunk);
    this.remember(chunk.id, chunk);
  }

  delete({ id }: Chunk): void {
    this.all.delete(id);
    this.remember(id, undefined);
  }

  values(): Iterable<Chunk> {
    return this.all.values();
  }

  private remember(id: number, chunk: Chunk | undefined): void {
    const place = id & (PLACES - 1);
    this.askedIds[place] = id;
    this.answers[place] = chunk;
  }
}
