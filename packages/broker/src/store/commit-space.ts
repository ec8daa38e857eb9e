import { Writer } from '../model/wire/writer.js';

const SIZE = 16 * 2 ** 20;

/**
 * Memory for the contents of one commit, which the next uses again. With new buffers for each, large messages set off
 * one full garbage collection after another.
 */
export class CommitSpace {
  private block: Buffer | undefined = undefined;
  private used = 0;

  /** What it writes is overwritten after `reuse`. */
  writerFor(size: number): Writer {
    if (this.used + size > SIZE) return new Writer(size);
    this.block ??= Buffer.allocUnsafeSlow(SIZE);
    const writer = new Writer(0);
    writer.buffer = this.block.subarray(this.used, this.used + size);
    this.used += size;
    return writer;
  }

  /** Call it only after a commit that has succeeded, since one that fails is tried again with the same contents. */
  reuse(): void {
    this.used = 0;
  }
}
