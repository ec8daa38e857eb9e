import type { Socket } from 'node:net';
import { FrameType } from '../../../test/support/wire/index.js';

export interface FrameCounter {
  /** A method frame's payload starts at `at`. */
  method(bytes: Buffer, at: number): void;
  body(size: number): void;
  /** Everything that has arrived so far has been counted. */
  drained(): void;
}

/** Walks a socket's frames without decoding or copying their content. */
export function scan(socket: Socket, counter: FrameCounter): void {
  let carried: Buffer | undefined;
  let toSkip = 0;
  socket.removeAllListeners('data').on('data', (chunk: Buffer) => {
    const bytes = carried ? Buffer.concat([carried, chunk]) : chunk;
    let at = toSkip;
    while (at + 7 <= bytes.length) {
      const size = bytes.readUInt32BE(at + 3);
      if (bytes[at] === FrameType.method) {
        if (at + size + 8 > bytes.length) break;
        counter.method(bytes, at + 7);
      } else if (bytes[at] === FrameType.body) counter.body(size);
      at += size + 8;
    }
    carried = at < bytes.length ? bytes.subarray(at) : undefined;
    toSkip = Math.max(0, at - bytes.length);
    counter.drained();
  });
}
