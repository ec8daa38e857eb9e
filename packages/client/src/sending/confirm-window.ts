import { crc32 } from 'node:zlib';
import type { Publication } from '../connection/wire.js';
import type { Send } from './send.js';
import { nackedError, unroutableError } from './send-errors.js';
import { WindowLimit } from './window-limit.js';

function returnKey(exchange: string, routingKey: string, messageId: string | undefined, body: Buffer): string {
  return JSON.stringify([exchange, routingKey, messageId, crc32(body)]);
}

/**
 * The sends that are written to one channel and not yet confirmed, by their sequence number on it. Those that the broker
 * is known to have read take no room: they wait for their own queue, which must not hold up sends to the others.
 */
export class ConfirmWindow {
  size = 0;
  lastTag = 0;
  /** By tag, less `offset`. A Map whose keys keep changing makes much more work for the garbage collector. */
  private sends: (Send | undefined)[] = [];
  private offset = 1;
  /** The tag of the oldest send, or of the next one if there is none. */
  private firstTag = 1;
  private readonly returnKeys = new Set<string>();
  private readonly limit = new WindowLimit();
  private bytes = 0;
  private lastReadTag = 0;
  private unreadBytes = 0;
  private lastReturnedTag = 0;

  get full(): boolean {
    const unread = this.lastTag - this.lastReadTag;
    return this.limit.isReached(unread, this.unreadBytes, this.size - unread, this.bytes - this.unreadBytes);
  }

  get oldest(): Send | undefined {
    return this.at(this.firstTag);
  }

  /** The age, in milliseconds, of the oldest send that takes room. */
  get longestWait(): number {
    const send = this.at(this.lastReadTag + 1);
    return send ? performance.now() - send.writtenAt : 0;
  }

  /** The broker reads a channel in order, so this goes for every send up to that one. */
  markRead(tag: number): void {
    while (this.lastReadTag < tag) {
      this.unreadBytes -= (this.at(++this.lastReadTag) as Send).bytes;
      this.limit.read(this.lastReadTag);
    }
  }

  /** A returned message is known by its id and its body, so two that share both must not be in flight together. */
  clashes(send: Send): boolean {
    return send.returnKey !== undefined && this.returnKeys.has(send.returnKey);
  }

  /** Call this before `clashes` and `add`. */
  identify(send: Send, { exchange, routingKey, message, mandatory }: Publication): void {
    // A body that is no Buffer is about to be refused.
    if (mandatory && !send.uniqueId && Buffer.isBuffer(message.body))
      send.returnKey = returnKey(exchange, routingKey, message.properties.messageId, message.body);
  }

  add(send: Send): void {
    this.sends.push(send);
    this.lastTag++;
    this.size++;
    this.bytes += send.bytes;
    this.unreadBytes += send.bytes;
    this.limit.written(this.lastTag, this.lastTag - this.lastReadTag, this.unreadBytes);
    if (send.returnKey !== undefined) this.returnKeys.add(send.returnKey);
  }

  /** Returns come in the order of publishing, and each comes before its confirm. */
  markReturned(exchange: string, routingKey: string, messageId: string | undefined, body: Buffer): void {
    const key = returnKey(exchange, routingKey, messageId, body);
    const first = Math.max(this.lastReturnedTag + 1, this.firstTag);
    for (let tag = first; tag <= this.lastTag; tag++) {
      const send = this.at(tag);
      const sent = send?.prepared;
      if (!send || !sent?.mandatory || sent.message.properties.messageId !== messageId) continue;
      if (sent.exchange !== exchange || sent.routingKey !== routingKey) continue;
      if ((send.returnKey ?? key) !== key) continue;
      send.returned = true;
      this.lastReturnedTag = tag;
      return;
    }
  }

  confirm(upTo: number, multiple: boolean, accepted: boolean): void {
    if (!multiple) return void this.settle(upTo, accepted);
    const last = upTo === 0 ? this.lastTag : Math.min(upTo, this.lastTag);
    while (this.firstTag <= last) this.settle(this.firstTag, accepted);
  }

  /** Takes out the oldest sends, for as long as `test` holds. */
  takeWhile(test: (send: Send) => boolean): Send[] {
    const taken: Send[] = [];
    for (let send = this.oldest; send && test(send); send = this.oldest) {
      this.remove(this.firstTag, send);
      taken.push(send);
    }
    return taken;
  }

  private at(tag: number): Send | undefined {
    return this.sends[tag - this.offset];
  }

  private settle(tag: number, accepted: boolean): void {
    const send = this.at(tag);
    if (!send) return;
    this.remove(tag, send);
    if (!send.original) return;
    if (send.returned) send.fail(unroutableError(send.original));
    else if (accepted) send.succeed();
    else send.fail(nackedError(send.original));
  }

  private remove(tag: number, send: Send): void {
    this.markRead(tag);
    this.sends[tag - this.offset] = undefined;
    this.size--;
    while (this.firstTag <= this.lastTag && !this.oldest) this.firstTag++;
    const passed = this.firstTag - this.offset;
    if (passed >= 1024 && 2 * passed >= this.sends.length) {
      this.sends = this.sends.slice(passed);
      this.offset = this.firstTag;
    }
    this.bytes -= send.bytes;
    if (send.returnKey !== undefined) this.returnKeys.delete(send.returnKey);
  }
}
