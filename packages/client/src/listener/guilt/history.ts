import type { Delivery, Trouble } from '../delivery.js';
import { fingerprintOf } from './fingerprint.js';

/** Another instance may get the message, and then its entry is never asked for. The oldest make room. */
const MOST_ENTRIES = 20_000;

function troubleOf({ trouble, items, message }: Delivery): Trouble {
  // Without an id, a twin could pass for a message whose work is done, and be acknowledged in its place.
  const isIdentified = message.properties.messageId !== undefined;
  const kept = { ...trouble };
  if (items) kept.items = items.map((item) => (item.settled && isIdentified ? 'done' : troubleOf(item)));
  return kept;
}

/** What one listener knows of the messages that went back to their queues while this process lived. */
export class History {
  private readonly entries = new Map<string, Trouble>();

  remember(delivery: Delivery): void {
    this.add(fingerprintOf(delivery), troubleOf(delivery));
  }

  /** Apart from the original's, which may come back as well. A copy is never what is being parked. */
  rememberForCopy(delivery: Delivery): void {
    if (delivery.trouble) this.add(`copy ${fingerprintOf(delivery)}`, { ...troubleOf(delivery), parking: undefined });
  }

  /** `undefined` if it did not come back from here, and so may have ended the process that had it. */
  take(delivery: Delivery): Trouble | undefined {
    if (this.entries.size === 0) return undefined;
    const key = (delivery.message.properties.redelivered ? '' : 'copy ') + fingerprintOf(delivery);
    const trouble = this.entries.get(key);
    this.entries.delete(key);
    return trouble;
  }

  /** A listener that is started again gives each message all its attempts. */
  forgetAttempts(): void {
    for (const trouble of this.entries.values()) trouble.attempts = trouble.nextAttemptAt = undefined;
  }

  private add(key: string, trouble: Trouble): void {
    // Twins share a key, and the one that only waited must not clear the record of the one that hung.
    const twin = this.entries.get(key);
    const entry = (twin?.attempts ?? 0) > (trouble.attempts ?? 0) ? { ...trouble, ...twin } : { ...twin, ...trouble };
    // Once it is over, a replay of the parked copy could be taken for the message that it was made from.
    void entry.parking?.then(() => {
      entry.parking = undefined;
    });
    this.entries.set(key, entry);
    if (this.entries.size > MOST_ENTRIES) this.entries.delete(this.entries.keys().next().value as string);
  }
}
