import type { Message } from '../message.js';
import { ignore } from '../support/async.js';
import { within } from '../support/time.js';

/** Another queue of the same message may be full, and hold up its acknowledgment. */
const LONGEST_WAIT = 1000;

/**
 * The due messages that have come back to their lane, and that this process is delivering again. One that kills its
 * handler's process before the lane has the acknowledgment would be delivered anew at every start.
 */
export class Repeats {
  private readonly underWay = new Map<string | undefined, Promise<unknown>>();

  add({ properties: { messageId } }: Message, acknowledged: Promise<unknown>): void {
    const written = acknowledged.catch(ignore);
    this.underWay.set(messageId, written);
    void written.then(() => this.underWay.get(messageId) === written && this.underWay.delete(messageId));
  }

  /** What a listener must wait for before it handles this message, if anything. */
  pendingFor({ properties }: Message): Promise<unknown> | undefined {
    const written = this.underWay.size > 0 ? this.underWay.get(properties.messageId) : undefined;
    return written && within(LONGEST_WAIT, written);
  }
}
