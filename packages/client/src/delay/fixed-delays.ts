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
  /** Those whose queues are known to exist. */
  private readonly places = new Set<number>();
  private readonly uses = new Map<number, number>();
  private sampled = 0;
  /** By wait: its place, false if there is none, or the search for one. */
  private readonly claims = new Map<number, number | false | Promise<void>>();

  constructor(
    private readonly topology: DelayTopology,
    private readonly link: Link,
  ) {}

  get queues(): string[] {
    return Array.from(this.places, (place) => this.topology.fixedName(place));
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
    const settle = (place: number | false): void => void this.claims.set(wait, place);
    // The ladder serves any delay, so a failure costs nothing but hops.
    this.claims.set(
      wait,
      this.link.run((connection) => this.findPlace(connection, wait)).then(settle, () => settle(false)),
    );
  }

  /** Returns a promise while that is being found out. */
  placeOf(delay: number): number | false | Promise<void> {
    return this.claims.get(fixedWaitOf(delay)) ?? false;
  }

  distrust(): void {
    for (const [wait, place] of this.claims) if (typeof place === 'number') this.claims.delete(wait);
  }

  /** For a queue that has gone. */
  forget(queue: string): void {
    for (const place of this.places) if (this.topology.fixedName(place) === queue) this.places.delete(place);
  }

  /** Finds the queues that other processes have claimed. */
  async survey(connection: Connection): Promise<void> {
    const { topology, places } = this;
    if (!(await exists(connection, 'exchange', topology.fixedEntry))) return;
    for (let place = 0; place < FIXED_QUEUES; place++) {
      if (!places.has(place) && (await exists(connection, 'queue', topology.fixedName(place)))) places.add(place);
    }
  }

  private async findPlace(connection: Connection, wait: number): Promise<number | false> {
    const { topology } = this;
    for (let place = 0; place < FIXED_QUEUES; place++) {
      const isOurs = await claim(connection, topology.fixedQueue(place, wait));
      this.places.add(place);
      if (!isOurs) continue;
      await declareOwn(connection, topology.prefix, topology.fixedRoute(place, wait));
      return place;
    }
    return false;
  }
}
