import { randomUUID } from 'node:crypto';
import type { OutlineQueue } from '#broker/management';
import { fingerprintOf, type ParkedMessage } from '#client';
import { groupIdOf, type ParkedGroup, ParkedGroups } from '#conventions';

const KEPT = { first: 500, ofAGroup: 25, groups: 1000, bytes: 32 * 2 ** 20 };

export interface Sample {
  readonly id: string;
  readonly group: string;
  readonly parked: ParkedMessage;
}

/** Why the queue cannot be read without harm, if it cannot. */
export function whyUnreadable({ name, type, consumers, settings }: OutlineQueue): string | undefined {
  if (type !== 'classic' && type !== 'quorum')
    return `${name} is a ${type}, which is read by offset and holds no parked messages.`;
  if (consumers > 0) return `${name} has a consumer, whose messages a look would delay and reorder.`;
  if (settings.messageTtl === Infinity) return undefined;
  if (type === 'quorum') return `${name} has a TTL, which a look would start afresh.`;
  return settings.deadLetterExchange === undefined || settings.deadLetterExchange.endsWith('.nowhere')
    ? undefined
    : `${name} passes its messages on after a TTL, which a look could delay.`;
}

/** What one pass over a queue has found: the counts of all, and the first messages of each group. */
export class ParkedReading {
  /** Stands for the messages that it has counted. */
  readonly mark = randomUUID();
  readonly fingerprints: string[] = [];
  /** The requests that it has answered, and so would tell nothing new. */
  readonly answered = new Set<string>();
  /** When it ended. */
  at: number | undefined;
  error: string | undefined;
  count = 0;
  samples: Sample[] = [];
  groups: ParkedGroup[] = [];
  private readonly grouping = new ParkedGroups();
  private readonly sampled = new Map<string, number>();
  private bytes = 0;

  /** `key` names the vhost and the queue. */
  constructor(readonly key: string) {}

  add(parked: ParkedMessage): void {
    const id = fingerprintOf(parked);
    this.fingerprints.push(id);
    const group = groupIdOf(parked);
    this.grouping.add(parked, group);
    const known = this.sampled.get(group) ?? (this.sampled.size < KEPT.groups ? 0 : Infinity);
    if ((this.count++ >= KEPT.first && known >= KEPT.ofAGroup) || this.bytes > KEPT.bytes) return;
    this.sampled.set(group, known + 1);
    this.bytes += parked.message.body.length;
    this.samples.push({ id, group, parked });
  }

  end(): void {
    this.groups = this.grouping.largestFirst();
    this.at = Date.now();
  }

  /** A single message has left, which is no reason to read a long queue again. */
  remove(id: string): void {
    const [sample] = this.samples.splice(this.samples.findIndex((each) => each.id === id) >>> 0, 1);
    const group = this.groups.find((each) => each.id === sample?.group);
    if (!group) return;
    group.count--;
    this.count--;
    this.groups = this.groups.filter(({ count }) => count > 0);
  }
}
