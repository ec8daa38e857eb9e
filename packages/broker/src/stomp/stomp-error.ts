import { headerLine, OutgoingFrame, VERSIONS } from './frame.js';

/** Becomes an ERROR frame: `message` is its `message` header and `detail` its body. The connection stays open. */
export class StompError extends Error {
  constructor(
    message: string,
    readonly detail: string,
    private readonly moreHeaderLines = '',
  ) {
    super(message);
  }

  toFrame(): OutgoingFrame {
    const lines = `${headerLine('message', this.message)}content-type:text/plain\nversion:${VERSIONS}\n`;
    return new OutgoingFrame('ERROR', lines + this.moreHeaderLines, Buffer.from(this.detail));
  }
}

/** An error after which the connection closes. */
export class FatalStompError extends StompError {}
