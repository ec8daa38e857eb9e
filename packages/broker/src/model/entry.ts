import type { Message } from './message.js';

/** A message's place in one queue, or among the pending delays of one exchange. */
export class Entry {
  /** How often it was delivered and came back. */
  returns = 0;
  /** Whether it has been through a crash, which may have lost the note of a delivery. That is no return. */
  crashed = false;
  /** Whether it is in its owner's `MessageLog`. */
  logged = false;
  /** For the store's own use. */
  storeRef = 0;

  constructor(
    /** Rises with each entry of one owner, and goes on rising from the last recovered one after a restart. */
    readonly seq: number,
    /** `undefined` while it is paged out: `MessageLog.read` brings it back. */
    public message: Message | undefined,
    readonly bodySize: number,
    readonly priority: number,
    /** When it expires, or when its delay ends, in milliseconds since 1970. 0 is never. */
    readonly deadline: number,
  ) {}

  get redelivered(): boolean {
    return this.returns > 0 || this.crashed;
  }
}
