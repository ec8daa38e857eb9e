/** Becomes an ERROR frame: `message` is its `message` header and `detail` its body. The connection stays open. */
export class StompError extends Error {
  constructor(
    message: string,
    readonly detail: string,
  ) {
    super(message);
  }
}

/** An error after which the connection closes. */
export class FatalStompError extends StompError {}
