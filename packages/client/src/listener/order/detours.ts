import { randomUUID } from 'node:crypto';
import { decompress, isBatch, isCompressed } from '../../conversion/index.js';
import type { Message } from '../../message.js';
import { copyRecordOf } from '../../parking/copy-record.js';
import type { Clock } from '../../support/time.js';
import type { Delivery } from '../delivery.js';
import type { Lifetime } from '../lifetime.js';
import type { ReadKey } from './keys.js';

/** A copy that has not come while a later one went round this often has been taken by another instance. */
const MOST_LAPS = 2;
const FORGOTTEN_AFTER = 86_400_000;

/** Messages of one key that have gone to the back of the queue, ranked in their order. */
interface Convoy {
  readonly id: string;
  /** Of the channel on which it set out. */
  readonly lifetime: Lifetime;
  size: number;
  /** The lowest rank that is still away. */
  next: number;
}

interface Detour {
  /** The earliest messages first. */
  readonly convoys: Convoy[];
  /** Rises whenever the message that is waited for changes, or sets out again. */
  version: number;
  usedAt: number;
}

/** What a message carries with it to the back of the queue. */
interface Place {
  readonly convoy: string | undefined;
  readonly rank: number;
  /** The detour's, when it set out. */
  readonly version: number;
  /** How often it has gone round with no change of version. */
  readonly laps: number;
}

function placeOf({ trouble, message }: Delivery): Place {
  const [convoy, rank, version, laps] = (trouble?.place ?? copyRecordOf(message).place ?? '').split(' ');
  return { convoy, rank: Number(rank), version: Number(version), laps: Number(laps) };
}

function setPlace(delivery: Delivery, { convoy, rank, version, laps }: Place): void {
  delivery.note({ place: `${convoy} ${rank} ${version} ${laps}` });
}

/** What a listener knows of the keys that have messages away. It outlasts a stop. */
export type DetourMap = Map<string, Detour>;

export interface DetoursParts {
  readonly byKey: DetourMap;
  readonly readKey: ReadKey;
  readonly open?: (message: Message) => Message;
  readonly maxDecompressedBytes: number;
  readonly clock: Clock;
}

/**
 * A message that has come back too often is copied to the back of its quorum queue. To keep its key in order, the
 * messages of that key follow it there, until all have come round.
 */
export class Detours {
  private pending = 0;
  private last: Promise<unknown> = Promise.resolve();

  constructor(private readonly parts: DetoursParts) {}

  /** Whether every message that arrives must be routed. */
  get isActive(): boolean {
    return this.pending > 0 || this.parts.byKey.size > 0;
  }

  /** Call this in the order of arrival. Resolves to whether the message must go to the back, under its `place`. */
  route(delivery: Delivery, isWorn: boolean, wasHere: boolean): Promise<boolean> {
    this.pending++;
    const routed = this.last.then(async () => {
      const key = await this.keyOf(delivery);
      this.pending--;
      return key !== undefined && !delivery.lifetime.isOver && this.decide(delivery, key, isWorn, wasHere);
    });
    this.last = routed;
    return routed;
  }

  /** A packed batch has many keys, and one that cannot be read is parked. */
  private async keyOf({ message, queue, lifetime }: Delivery): Promise<string | undefined> {
    const { readKey, open, maxDecompressedBytes } = this.parts;
    if (isBatch(message)) return undefined;
    const content = isCompressed(message)
      ? await decompress(message, maxDecompressedBytes).catch(() => {})
      : (open?.(message) ?? message);
    return content ? `${queue}\0${(await readKey(content, lifetime)).key}` : undefined;
  }

  private decide(delivery: Delivery, key: string, isWorn: boolean, wasHere: boolean): boolean {
    const { byKey, clock } = this.parts;
    this.forgetOld();
    const detour = byKey.get(key) ?? { convoys: [], version: 0, usedAt: 0 };
    const { convoys } = detour;
    const place = placeOf(delivery);
    const known = convoys.find(({ id }) => id === place.convoy);
    const convoy = known ?? this.convoyToJoin(convoys, delivery.lifetime, isWorn, wasHere);
    if (!convoy) return false;
    const rank = known ? place.rank : convoy.size++;
    const laps = known && place.version === detour.version ? place.laps + 1 : 0;
    const earlier = convoys.slice(0, convoys.indexOf(convoy));
    const isDue = rank <= convoy.next && earlier.every(({ next, size }) => next >= size);
    const stays = !isWorn && (isDue || laps >= MOST_LAPS);
    if (stays) for (const each of earlier) each.next = each.size;
    if (stays || isWorn) {
      convoy.next = stays ? Math.max(convoy.next, rank + 1) : Math.min(convoy.next, rank);
      detour.version++;
    }
    setPlace(delivery, { convoy: convoy.id, rank, version: detour.version, laps });
    detour.usedAt = clock.now();
    // The map stays in the order of use.
    byKey.delete(key);
    if (convoys.some(({ next, size }) => next < size)) byKey.set(key, detour);
    return !stays;
  }

  private convoyToJoin(convoys: Convoy[], lifetime: Lifetime, isWorn: boolean, wasHere: boolean): Convoy | undefined {
    const [first] = convoys;
    if (first && !wasHere) return convoys.at(-1);
    if (first?.lifetime === lifetime) return first;
    // Had it been here since they set out, it would have a rank. So it is older than them all.
    if (isWorn) convoys.unshift({ id: randomUUID(), lifetime, size: 0, next: 0 });
    return isWorn ? convoys[0] : undefined;
  }

  private forgetOld(): void {
    const { byKey, clock } = this.parts;
    for (const [key, { usedAt }] of byKey) {
      if (clock.now() - usedAt < FORGOTTEN_AFTER) return;
      byKey.delete(key);
    }
  }
}
