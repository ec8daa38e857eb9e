import { Activity } from './activity.js';

const KINDS = [
  /** A listener has a message in its pipe. */
  'handling',
  /** Of those being handled: calls that have a timeout, and so end when the clock moves if not before. */
  'timed',
  /** A reply, a retry, a parking or a copy is on its way, and its message is settled after it. */
  'settling',
  /** A listener changes its consumer, or looks into a message that has come back. */
  'admitting',
  /** A send is with its validation, a post-processor or an interceptor. */
  'preparing',
  'sending',
  'receiving',
  'transacting',
  /** Nothing runs for it: it waits for the clock, for a reply, or for work that is counted by itself. */
  'waiting',
] as const;

export type WorkKind = (typeof KINDS)[number];

/** All work in progress, by kind. Shutdown waits for it, and health and the test kit read it. */
export class WorkTracker {
  readonly of = Object.fromEntries(KINDS.map((kind) => [kind, new Activity()])) as Record<WorkKind, Activity>;
  private readonly parts = new Set<WorkTracker>();

  /** Its own, and that of its parts. */
  count(...kinds: readonly WorkKind[]): number {
    let count = kinds.reduce((sum, kind) => sum + this.of[kind].count, 0);
    for (const part of this.parts) count += part.count(...kinds);
    return count;
  }

  /** Resolves when it has no work of its own. Whoever added a part waits for that. */
  async idle(): Promise<void> {
    const all = Object.values(this.of);
    while (all.some((activity) => activity.count > 0)) await Promise.all(all.map((activity) => activity.idle()));
  }

  /** Counts a piece of work of this kind as only waiting, until `event` has settled. */
  async waitFor<T>(kind: WorkKind, event: Promise<T>): Promise<T> {
    this.move(kind, 'waiting');
    try {
      return await event;
    } finally {
      this.move('waiting', kind);
    }
  }

  move(from: WorkKind, to: WorkKind): void {
    this.of[to].begin();
    this.of[from].end();
  }

  /** Counts the work of `part` too, until the returned function is called. */
  include(part: WorkTracker): () => void {
    this.parts.add(part);
    return (): void => void this.parts.delete(part);
  }
}
