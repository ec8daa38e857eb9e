import type { Duplex } from 'node:stream';
import { FrameWriter } from './frame-writer.js';

const NOTHING = Buffer.alloc(0);
const SMALL = 2048;
const LARGE = 256 * 1024;
/** With this much gathered it is written at once, so that the client can start on it. */
const WRITE_AT = LARGE - 16 * 1024;
/** With this much unsent, or sent in this turn of the event loop, deliveries wait. */
const CONGESTED_AT = 2 * 2 ** 20;

/** Busy connections pass a few large buffers round. An idle connection holds none. */
const spareBuffers: Buffer[] = [];
let buffersLeftToMake = 8;

function borrowBuffer(): Buffer | undefined {
  if (spareBuffers.length > 0 || buffersLeftToMake === 0) return spareBuffers.pop();
  buffersLeftToMake--;
  return Buffer.allocUnsafeSlow(LARGE);
}

export interface FrameOutputEvents {
  congested(): void;
  drained(): void;
  /** Tells, once a turn while it is congested, how many bytes the client has yet to take. */
  backlog(unsent: number): void;
}

/** Gathers a connection's frames, and writes them once a turn of the event loop. */
export class FrameOutput extends FrameWriter {
  private borrowed: Buffer | undefined = undefined;
  private spliced: { readonly at: number; readonly bytes: Buffer }[] = [];
  private splicedSize = 0;
  /** What the socket still held when this turn began, and what it has been given since. */
  private load = 0;
  private congested = false;
  private scheduled = false;

  constructor(
    private readonly socket: Duplex,
    private readonly events: FrameOutputEvents,
  ) {
    super(0);
  }

  /** The bytes that the client has yet to take, give or take those of this turn. */
  get unsent(): number {
    return this.load + this.offset + this.splicedSize;
  }

  /** Call after each whole method, with its content if it has any. */
  send(): void {
    if (this.offset >= WRITE_AT) this.flush();
    if (!this.scheduled) {
      this.scheduled = true;
      setImmediate(this.endTurn);
    }
    if (this.congested || this.unsent < CONGESTED_AT) return;
    this.congested = true;
    this.events.congested();
  }

  flush(): void {
    if (this.offset === 0) return;
    const { socket, buffer, offset, spliced, borrowed } = this;
    this.load += offset + this.splicedSize;
    this.buffer = NOTHING;
    this.offset = this.splicedSize = 0;
    this.borrowed = undefined;
    this.spliced = [];
    const written = (): void => {
      if (borrowed) spareBuffers.push(borrowed);
      if (this.congested && !this.scheduled) this.measure();
    };
    if (!socket.writable) {
      if (borrowed) spareBuffers.push(borrowed);
      return;
    }
    let from = 0;
    socket.cork();
    for (const { at, bytes } of spliced) {
      if (at > from) socket.write(buffer.subarray(from, at));
      socket.write(bytes);
      from = at;
    }
    socket.write(buffer.subarray(from, offset), written);
    socket.uncork();
  }

  protected splice(bytes: Buffer): void {
    this.spliced.push({ at: this.offset, bytes });
    this.splicedSize += bytes.length;
  }

  protected override grow(length: number): void {
    const needed = this.offset + length;
    const large = needed > SMALL && needed <= LARGE ? borrowBuffer() : undefined;
    if (large) {
      this.buffer.copy(large, 0, 0, this.offset);
      this.buffer = this.borrowed = large;
    } else super.grow(Math.max(length, 512));
  }

  private readonly endTurn = (): void => {
    this.scheduled = false;
    this.flush();
    this.measure();
  };

  private measure(): void {
    this.load = this.socket.writableLength;
    if (!this.congested) return;
    this.congested = this.load >= CONGESTED_AT / 2;
    if (this.congested) this.events.backlog(this.load);
    else this.events.drained();
  }
}
