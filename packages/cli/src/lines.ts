import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';

/** A stream's lines, byte for byte. Read as UTF-8, other encodings would be mangled and U+2028 would end a line. */
export async function* linesOf(input: Readable): AsyncGenerator<Buffer> {
  try {
    for await (const line of createInterface({ input: input.setEncoding('latin1'), crlfDelay: Infinity }))
      yield Buffer.from(line, 'latin1');
  } finally {
    // An open pipe or socket would keep the process alive after the reader has stopped.
    input.destroy();
  }
}
