import type { Socket } from 'node:net';

/** With this much gathered it is written at once, so that the broker works while the application goes on. */
const WRITE_AT_BYTES = 16 * 1024;
const BLOCK_BYTES = 4 * WRITE_AT_BYTES;
/** Larger frames go to the socket as they are. */
export const LARGEST_GATHERED = 4 * 1024;

/** Gathers a connection's frames, in order, into as few writes as keep both sides busy. */
export class Outflow {
  /** Where `reserve` gives room. */
  block: Buffer = Buffer.alloc(0);
  private start = 0;
  private end = 0;
  private gathered = 0;

  constructor(private readonly socket: Socket) {}

  /** Returns false once the socket's buffer is full. */
  write(frames: Buffer): boolean {
    if (frames.length <= LARGEST_GATHERED) {
      const at = this.reserve(frames.length);
      this.block.set(frames, at);
    } else {
      this.count(frames.length);
      this.handOver();
      if (this.socket.writable) this.socket.write(frames);
    }
    return this.commit();
  }

  /** Gives the place in `block` for the next `size` bytes, up to `LARGEST_GATHERED`. Fill it, and call `commit`. */
  reserve(size: number): number {
    this.count(size);
    if (this.end + size > this.block.length) {
      this.handOver();
      this.block = Buffer.allocUnsafeSlow(BLOCK_BYTES);
      this.start = this.end = 0;
    }
    this.end += size;
    return this.end - size;
  }

  /** Returns false once the socket's buffer is full. */
  commit(): boolean {
    if (this.gathered >= WRITE_AT_BYTES) this.flush();
    return !this.socket.writableNeedDrain;
  }

  private count(size: number): void {
    if (this.gathered === 0) {
      this.socket.cork();
      process.nextTick(this.flush);
    }
    this.gathered += size;
  }

  private handOver(): void {
    if (this.end > this.start && this.socket.writable) this.socket.write(this.block.subarray(this.start, this.end));
    this.start = this.end;
  }

  private readonly flush = (): void => {
    if (this.gathered === 0) return;
    this.gathered = 0;
    this.handOver();
    this.socket.uncork();
  };
}
