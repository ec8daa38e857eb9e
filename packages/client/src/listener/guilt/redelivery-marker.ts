import { setTimeout as sleep } from 'node:timers/promises';
import { BrokerError, messageOf } from '../../errors.js';
import { type Markers, markerName } from './markers.js';

/** Time for another instance that has just set the marker to attend it. */
const SECOND_LOOK = 50;
/** Redelivered messages come a few at a time, so the marker stays for this many ticks after the last. */
const QUIET_TICKS = 2;

/** `again`: a process has died with redelivered messages in hand. `unknown`: the broker allows no marker. */
export type Round = 'first' | 'again' | 'unknown';

interface Marked {
  readonly round: Round;
  readonly name: string;
}

/**
 * A classic queue says that a message has come back, but not how often. One restart must cost neither order nor speed,
 * so this marks the time in which a listener has such messages, and tells whether the last such time ended in a death.
 * Each instance takes the first marker that no living one attends.
 */
export class RedeliveryMarker {
  private marked: Promise<Marked> | undefined;
  private quietTicks = 0;

  constructor(
    private readonly queue: string,
    private readonly markers: Markers,
  ) {}

  get isSet(): boolean {
    return this.marked !== undefined;
  }

  async enter(): Promise<Round> {
    this.quietTicks = 0;
    this.marked ??= this.mark();
    return (await this.marked).round;
  }

  tick(holdsRedelivered: boolean): void {
    this.quietTicks = holdsRedelivered ? 0 : this.quietTicks + 1;
    if (this.quietTicks >= QUIET_TICKS) void this.leave(['first', 'again']);
  }

  /** The sign of a death stays, since the message that caused it may not have had its turn. */
  stop(isDeath: boolean): Promise<void> {
    return this.leave(isDeath ? [] : ['first']);
  }

  private async leave(removable: readonly Round[]): Promise<void> {
    const { marked } = this;
    const found = await marked;
    if (!found || this.marked !== marked) return;
    this.marked = undefined;
    if (removable.includes(found.round)) await this.markers.remove(found.name);
  }

  private async mark(): Promise<Marked> {
    for (let instance = 1; ; instance++) {
      const name = markerName(this.queue, `redelivered.${instance}`);
      const round = await this.take(name);
      if (round) return { round, name };
    }
  }

  /** Resolves to `undefined` if the marker is another instance's. */
  private async take(name: string): Promise<Round | undefined> {
    const { markers } = this;
    let isSet = false;
    try {
      let attendants = await markers.find(name);
      if (attendants === 0) attendants = await sleep(SECOND_LOOK).then(() => markers.find(name));
      if (attendants !== undefined) return attendants === 0 ? 'again' : undefined;
      await markers.set(name);
      isSet = true;
      await markers.attend(name);
    } catch (error) {
      if (messageOf(error).includes('in exclusive use')) return undefined;
      if (error instanceof BrokerError && !isSet) return 'unknown';
    }
    return 'first';
  }
}
