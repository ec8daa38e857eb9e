/** Below this many bytes a loop beats making a view. */
const SHORT_COPY = 20;
/** A remembered source is kept alive, so a large one is not remembered. */
const LARGEST_REMEMBERED = 256 * 1024;

/** V8 looks this up anew for each call that is made on a buffer. */
const { set } = Uint8Array.prototype;

/** Asking a buffer for its memory takes as long as the copy, and messages that follow each other lie in the same. */
class Source {
  readonly memory: ArrayBufferLike;
  readonly offset: number;

  constructor(readonly buffer: Buffer) {
    this.memory = buffer.buffer;
    this.offset = buffer.byteOffset;
  }
}

/** Two, since a message's properties and its body may lie apart. */
const remembered = { latest: new Source(Buffer.alloc(0)), earlier: new Source(Buffer.alloc(0)) };

function sourceOf(buffer: Buffer): Source {
  const { latest, earlier } = remembered;
  if (latest.buffer === buffer) return latest;
  if (earlier.buffer === buffer) return earlier;
  const source = new Source(buffer);
  if (source.memory.byteLength <= LARGEST_REMEMBERED) {
    remembered.earlier = latest;
    remembered.latest = source;
  }
  return source;
}

/** The range must lie within `source`, and fit in `target`. */
export function copyBytes(source: Buffer, start: number, end: number, target: Buffer, at: number): void {
  if (end - start > SHORT_COPY) {
    const { memory, offset } = sourceOf(source);
    set.call(target, new Uint8Array(memory, offset + start, end - start), at);
  } else for (let from = start, to = at; from < end; from++, to++) target[to] = source[from] as number;
}

export function copyWhole(source: Buffer, target: Buffer, at: number): void {
  set.call(target, source, at);
}
