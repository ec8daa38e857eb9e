import { copyRecordOf } from '../../parking/copy-record.js';
import type { Delivery, Trouble } from '../delivery.js';
import { fingerprintOf } from './fingerprint.js';

/** Another instance may get the message, and then its entry is never asked for. The oldest make room. */
const MOST_ENTRIES = 20_000;

interface Entry {
  readonly key: string;
  readonly trouble: Trouble;
}

function troubleOf({ trouble, items, message }: Delivery): Trouble {
  // Without an id, a twin could pass for a message whose work is done, and be acknowledged in its place.
  const isIdentified = message.properties.messageId !== undefined;
  const kept = { ...trouble };
  if (items) kept.items = items.map((item) => (item.settled && isIdentified ? 'done' : troubleOf(item)));
  // Where another might pass for it, the verdict stands in: parking a message twice loses nothing. A renewed copy
  // may, and so may the next replay of one that was replayed.
  const isUnmistakable = isIdentified && kept.verdict !== undefined && !copyRecordOf(message).replayed;
  void kept.parking?.then((isParked) => {
    if (!isParked || !isUnmistakable) kept.parking = undefined;
  });
  return kept;
}

/** What one listener knows of the messages that went back to their queues while this process lived. */
export class History {
  /** Duplicates of a message share a key, and each has an entry of its own. Both are oldest first. */
  private readonly byKey = new Map<string, Set<Entry>>();
  private readonly all = new Set<Entry>();
  private readonly latest = new WeakMap<Delivery, Entry>();

  remember(delivery: Delivery): void {
    this.remove(this.latest.get(delivery));
    this.latest.set(delivery, this.add(fingerprintOf(delivery), troubleOf(delivery)));
  }

  /** Apart from the original's, which may come back as well. Returns the function that takes it back. */
  rememberForCopy(delivery: Delivery): () => void {
    const trouble = { ...troubleOf(delivery), parking: undefined };
    const entry = delivery.trouble && this.add(`copy ${fingerprintOf(delivery)}`, trouble);
    return (): void => this.remove(entry);
  }

  /** `undefined` if it did not come back from here, and so may have ended the process that had it. */
  take(delivery: Delivery): Trouble | undefined {
    if (this.all.size === 0) return undefined;
    const [entry] =
      this.byKey.get((delivery.message.properties.redelivered ? '' : 'copy ') + fingerprintOf(delivery)) ?? [];
    this.remove(entry);
    return entry?.trouble;
  }

  /** A listener that is started again gives each message all its attempts. */
  forgetAttempts(): void {
    for (const { trouble } of this.all) trouble.attempts = trouble.nextAttemptAt = undefined;
  }

  private add(key: string, trouble: Trouble): Entry {
    const entry = { key, trouble };
    this.byKey.set(key, (this.byKey.get(key) ?? new Set()).add(entry));
    if (this.all.add(entry).size > MOST_ENTRIES) this.remove(this.all.values().next().value);
    return entry;
  }

  private remove(entry: Entry | undefined): void {
    if (!entry || !this.all.delete(entry)) return;
    const twins = this.byKey.get(entry.key) as Set<Entry>;
    twins.delete(entry);
    if (twins.size === 0) this.byKey.delete(entry.key);
  }
}
