import type { Publication } from '../connection/wire.js';
import type { Send } from './send.js';
import { nackedError, unroutableError } from './send-errors.js';
import { WindowLimit } from './window-limit.js';

function returnKey({ exchange, routingKey, message }: Publication): string {
  return JSON.stringify([exchange, routingKey, message.properties.messageId]);
}

/** The sends that are written to one channel and not yet confirmed, by their sequence number on it. */
export class ConfirmWindow {
  private readonly sends = new Map<number, Send>();
  private readonly returnKeys = new Set<string>();
  private readonly limit = new WindowLimit();
  private bytes = 0;
  private lastTag = 0;
  private lastReturnedTag = 0;

  get size(): number {
    return this.sends.size;
  }

  get full(): boolean {
    return this.limit.isReached(this.sends.size, this.bytes);
  }

  get oldest(): Send | undefined {
    return this.sends.values().next().value;
  }

  /** Makes room beside sends that the broker has read and is slow to confirm. */
  stretch(): void {
    const [oldestTag] = this.sends.keys();
    if (oldestTag !== undefined) this.limit.stretch(oldestTag, this.sends.size, this.bytes);
  }

  /** A returned message is known by its id alone, so two with the same id must not be in flight together. */
  clashes(send: Send, publication: Publication): boolean {
    return !send.uniqueId && this.returnKeys.has(returnKey(publication));
  }

  add(send: Send, publication: Publication): void {
    this.sends.set(++this.lastTag, send);
    this.bytes += send.bytes;
    this.limit.written(this.lastTag, this.sends.size, this.bytes);
    if (send.uniqueId || !publication.mandatory) return;
    send.returnKey = returnKey(publication);
    this.returnKeys.add(send.returnKey);
  }

  /** Returns come in the order of publishing, and each comes before its confirm. */
  markReturned(exchange: string, routingKey: string, messageId: string | undefined): void {
    const first = Math.max(this.lastReturnedTag + 1, this.sends.keys().next().value ?? Number.POSITIVE_INFINITY);
    for (let tag = first; tag <= this.lastTag; tag++) {
      const send = this.sends.get(tag);
      const sent = send?.prepared;
      if (!send || !sent?.mandatory || sent.message.properties.messageId !== messageId) continue;
      if (sent.exchange !== exchange || sent.routingKey !== routingKey) continue;
      send.returned = true;
      this.lastReturnedTag = tag;
      return;
    }
  }

  confirm(upTo: number, multiple: boolean, accepted: boolean): void {
    if (!multiple) return void this.settle(upTo, accepted);
    for (const tag of this.sends.keys()) {
      if (tag > upTo && upTo !== 0) break;
      this.settle(tag, accepted);
    }
  }

  /** Takes out the oldest sends, for as long as `test` holds. */
  takeWhile(test: (send: Send) => boolean): Send[] {
    const taken: Send[] = [];
    for (const [tag, send] of this.sends) {
      if (!test(send)) break;
      this.remove(tag, send);
      taken.push(send);
    }
    return taken;
  }

  private settle(tag: number, accepted: boolean): void {
    const send = this.sends.get(tag);
    if (!send) return;
    this.remove(tag, send);
    if (!send.original) return;
    if (send.returned) send.fail(unroutableError(send.original));
    else if (accepted) send.succeed();
    else send.fail(nackedError(send.original));
  }

  private remove(tag: number, send: Send): void {
    this.sends.delete(tag);
    this.bytes -= send.bytes;
    this.limit.left(tag);
    if (send.returnKey !== undefined) this.returnKeys.delete(send.returnKey);
  }
}
