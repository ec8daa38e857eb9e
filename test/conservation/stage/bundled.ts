import { setImmediate as nextTurn } from 'node:timers/promises';
import { Broker } from 'springhare/broker';
import { SimulatedClock } from './simulated-clock.js';
import { SocketWatch } from './socket-watch.js';
import type { Activity, Stage } from './stage.js';

/** Client and broker both put work off to the next turn of the event loop. */
const STILL_TURNS = 3;
/** Real milliseconds: for a status that does not change, and for traffic that does not end. */
const REAL_WAIT = 50;
const RESTLESS_AFTER = 30_000;

/** A bundled broker of its own, whose clock moves only when it and its clients have nothing else to do. */
export async function bundledStage({ queue, policy }, activity: Activity): Promise<Stage> {
  const clock = new SimulatedClock();
  const sockets = new SocketWatch();
  const broker = await Broker.start({
    port: 0,
    clock: { now: () => clock.now(), schedule: (time, task) => clock.schedule(time - clock.now(), task) },
    logger: { info() {}, warn() {}, error: console.error },
    definitions: {
      vhosts: [{ name: '/', default_queue_type: queue.vhostDefault }],
      policies: policy ? [{ vhost: '/', name: 'operator', ...policy }] : [],
    },
  });

  let waiting = { what: '', since: 0 };
  const waitsInRealTime = (): boolean => {
    const what = activity.realWait() ?? '';
    if (what !== waiting.what) waiting = { what, since: performance.now() };
    return what !== '' && performance.now() - waiting.since < REAL_WAIT;
  };

  async function lull(interrupted = () => false): Promise<boolean> {
    const began = performance.now();
    for (let still = 0, last; still < STILL_TURNS || waitsInRealTime(); ) {
      if (interrupted()) return true;
      if (performance.now() - began > RESTLESS_AFTER) throw new Error('The traffic never comes to rest.');
      const frames = activity.frames();
      await nextTurn();
      const reading = activity.frames() === frames ? sockets.reading() : undefined;
      still = reading !== undefined && reading === last ? still + 1 : 0;
      last = reading;
    }
    return interrupted();
  }

  return {
    url: broker.url,
    clock,
    clientOptions: { clock, reconnect: { initialInterval: 1, maxInterval: 4 } },
    setAlarm: (raised) => broker.model.setAlarm('test', raised ? 'low on memory' : undefined),
    lull,
    async until(condition, limit) {
      const end = clock.now() + limit;
      while (!(await lull(condition))) {
        if (clock.now() >= end) return false;
        clock.step(end);
      }
      return true;
    },
    async close() {
      sockets.close();
      await broker.close();
    },
  };
}
