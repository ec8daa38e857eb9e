import { setImmediate as nextTurn } from 'node:timers/promises';
import { nodeClock } from './node-timers.js';
import { SimulatedClock } from './simulated-clock.js';
import { SocketWatch } from './socket-watch.js';

/** Client and broker both put work off to the next turn of the event loop. */
const STILL_TURNS = 3;
/** Node's timers see only this much of a silence, or their ticks would make each simulated hour costly. */
const LONGEST_SILENCE = 2500;

/** Lets time pass whenever this process has nothing else to do. */
export class Simulation {
  readonly clock = new SimulatedClock(Date.UTC(2030, 0, 1));
  private readonly sockets = new SocketWatch();
  private readonly waits = new Set<() => boolean>();
  private readonly lulls: (() => void)[] = [];
  private silence = 0;
  private ended = false;

  constructor() {
    void this.run();
  }

  until(condition: () => boolean, limit: number): Promise<boolean> {
    return new Promise((resolve) => {
      const end = (holds: boolean) => {
        cancel();
        this.waits.delete(look);
        resolve(holds);
        return true;
      };
      const look = () => condition() && end(true);
      // What else falls due at that moment comes first.
      const cancel = this.clock.schedule(limit, () => this.lulls.push(() => end(condition())));
      if (!look()) this.waits.add(look);
    });
  }

  lull(): Promise<void> {
    return new Promise((resolve) => this.lulls.push(resolve));
  }

  end(): void {
    this.ended = true;
    this.sockets.close();
  }

  private async run(): Promise<void> {
    for (let last; !this.ended; ) {
      let woke = false;
      for (let turn = 0; turn < STILL_TURNS; turn++) {
        await nextTurn();
        for (const look of this.waits) woke = look() || woke;
      }
      const reading = this.sockets.reading();
      if (woke || reading === undefined || reading !== last) this.silence = 0;
      else if (this.lulls.length > 0) for (const resolve of this.lulls.splice(0)) resolve();
      else if (!this.ended) this.step();
      last = reading;
    }
  }

  /** Moves both clocks to the next timer of either. */
  private step(): void {
    const { clock } = this;
    const left = LONGEST_SILENCE - this.silence;
    const time = Math.min(clock.timeToNext, nodeClock.timeToNext <= left ? nodeClock.timeToNext : 60 * 60_000);
    const seen = Math.min(time, left);
    clock.advance(time);
    nodeClock.advance(seen);
    nodeClock.runDue();
    this.silence = clock.runDue() ? 0 : this.silence + seen;
  }
}
