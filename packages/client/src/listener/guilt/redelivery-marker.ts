import { setTimeout as sleep } from 'node:timers/promises';
import { BrokerError } from '../../errors.js';
import { ignore } from '../../support/async.js';
import { type Markers, markerName } from './markers.js';

/** Time for another instance that has just set the marker to attend it. */
const SECOND_LOOK = 50;
/** Redelivered messages come a few at a time, so the marker stays for this many ticks after the last. */
const QUIET_TICKS = 2;

/** `again`: a process has died with redelivered messages in hand. `unknown`: the broker allows no marker. */
export type Round = 'first' | 'again' | 'unknown';

/**
 * A classic queue says that a message has come back, but not how often. One restart must cost neither order nor speed,
 * so this marks the time in which a listener has such messages, and tells whether the last such time ended in a death.
 */
export class RedeliveryMarker {
  private readonly name: string;
  private round: Promise<Round> | undefined;
  private quietTicks = 0;

  constructor(
    queue: string,
    private readonly markers: Markers,
  ) {
    this.name = markerName(queue, 'redelivered');
  }

  get isSet(): boolean {
    return this.round !== undefined;
  }

  enter(): Promise<Round> {
    this.quietTicks = 0;
    this.round ??= this.begin();
    return this.round;
  }

  tick(holdsRedelivered: boolean): void {
    this.quietTicks = holdsRedelivered ? 0 : this.quietTicks + 1;
    if (this.quietTicks >= QUIET_TICKS) void this.leave();
  }

  async leave(): Promise<void> {
    const { round } = this;
    const found = await round;
    if (!round || this.round !== round) return;
    this.round = undefined;
    if (found !== 'unknown') await this.markers.remove(this.name);
  }

  private async begin(): Promise<Round> {
    const { markers, name } = this;
    try {
      if ((await markers.find(name)) === 0 && (await sleep(SECOND_LOOK).then(() => markers.find(name))) === 0)
        return 'again';
      await markers.set(name);
    } catch (error) {
      if (error instanceof BrokerError) return 'unknown';
    }
    await markers.attend(name).catch(ignore);
    return 'first';
  }
}
