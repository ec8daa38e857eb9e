import { Broker } from 'springhare/broker';
import { policiesOf } from '../situation/delays.js';
import { Simulation } from './simulation.js';
import type { Stage } from './stage.js';

/** A bundled broker of its own, in simulated time. Node's timers must be simulated meanwhile. */
export async function bundledStage(situation): Promise<Stage> {
  const simulation = new Simulation();
  const { clock } = simulation;
  const broker = await Broker.start({
    port: 0,
    clock,
    logger: { info() {}, warn() {}, error: console.error },
    definitions: {
      vhosts: [{ name: '/', default_queue_type: situation.queue.vhostDefault }],
      policies: Object.entries(policiesOf(situation)).map(([name, policy]) => ({ vhost: '/', name, ...policy })),
    },
  });
  return {
    url: broker.url,
    clock,
    // With heartbeats the client pings every few seconds, and no silence would ever be skipped.
    clientOptions: { clock, heartbeat: 0, reconnect: { initialInterval: 1, maxInterval: 4 } },
    setAlarm: (raised) => broker.model.setAlarm('test', raised ? 'low on memory' : undefined),
    until: (condition, limit) => simulation.until(condition, limit),
    lull: () => simulation.lull(),
    close: () => broker.close().finally(() => simulation.end()),
  };
}
