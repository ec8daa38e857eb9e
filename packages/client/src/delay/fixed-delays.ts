import type { Connection } from '../connection/connection.js';
import type { Link } from '../connection/link.js';
import { type DelayTopology, FIXED_QUEUES } from './delay-topology.js';
import { claim, declareOwn, exists } from './own-declarations.js';
import { hopsOf, RESOLUTION } from './steps.js';

/** A delay earns a queue with this many uses in one sample of sends. The queues are few, and are never given back. */
const USES = 200;
const SAMPLE = 2000;

/** What the queue of this delay waits. The application that takes the message waits for the rest. */
export const fixedWaitOf = (delay: number): number => delay - (delay % RESOLUTION);

/** Gives the delays that are used most a queue each, so that their messages make one hop. */
export class FixedDelays {
  /** How many of the queues are known to exist. */
  private count = 0;
  private readonly uses = new Map<number, number>();
  private sampled = 0;
  /** By wait: whether it has a queue, or the search for one. */
  private readonly claims = new Map<number, boolean | Promise<void>>();

  constructor(
    private readonly topology: DelayTopology,
    private readonly link: Link,
  ) {}

  get queues(): string[] {
    return Array.from({ length: this.count }, (_, place) => this.topology.fixedName(place));
  }

  noteUse(delay: number): void {
    if (++this.sampled > SAMPLE) {
      this.uses.clear();
      this.sampled = 1;
    }
    const uses = (this.uses.get(delay) ?? 0) + 1;
    this.uses.set(delay, uses);
    const wait = fixedWaitOf(delay);
    if (uses !== USES || this.claims.has(wait) || hopsOf(wait).length < 2) return;
    const settle = (hasQueue: boolean): void => void this.claims.set(wait, hasQueue);
    // The ladder serves any delay, so a failure costs nothing but hops.
    this.claims.set(
      wait,
      this.link.run((connection) => this.findPlace(connection, wait)).then(settle, () => settle(false)),
    );
  }

  /** Returns a promise while that is being found out. */
  hasQueue(delay: number): boolean | Promise<void> {
    return this.claims.get(fixedWaitOf(delay)) ?? false;
  }

  distrust(): void {
    for (const [wait, hasQueue] of this.claims) if (hasQueue === true) this.claims.delete(wait);
    this.count = 0;
  }

  /** Finds the queues that other processes have claimed. */
  async survey(connection: Connection): Promise<void> {
    while (this.count < FIXED_QUEUES && (await exists(connection, 'queue', this.topology.fixedName(this.count)))) {
      this.count++;
    }
  }

  private async findPlace(connection: Connection, wait: number): Promise<boolean> {
    const { topology } = this;
    for (let place = 0; place < FIXED_QUEUES; place++) {
      const isOurs = await claim(connection, topology.fixedQueue(place, wait));
      this.count = Math.max(this.count, place + 1);
      if (!isOurs) continue;
      await declareOwn(connection, topology.prefix, topology.fixedRoute(place, wait));
      return true;
    }
    return false;
  }
}
