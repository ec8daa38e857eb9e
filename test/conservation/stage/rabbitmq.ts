import { setTimeout as sleep } from 'node:timers/promises';
import { startRabbit } from '../../rabbitmq/launcher/index.js';
import { policiesOf } from '../situation/delays.js';
import type { Stage } from './stage.js';

const POLL = 5;
const SILENCE = 100;
const LONGEST_WAIT_FOR_SILENCE = 10_000;

export const startNode = () =>
  startRabbit({
    plugins: ['rabbitmq_management'],
    // A channel looks for overdue acks at each tick, which is once a minute otherwise.
    erlangFlags: '+sbwt none +sbwtdcpu none +sbwtdio none -rabbit channel_tick_interval 200',
  });

const realClock = {
  now: () => performance.now(),
  schedule(delay, task) {
    const timer = setTimeout(task, delay);
    return () => clearTimeout(timer);
  },
};

async function until(condition, limit) {
  for (const end = performance.now() + limit; !condition(); await sleep(POLL))
    if (performance.now() >= end) return false;
  return true;
}

/** A vhost of its own on a RabbitMQ, in real time. `frames` counts the application's traffic. */
export async function rabbitStage(node, situation, frames: () => number): Promise<Stage> {
  const { seed, queue } = situation;
  const vhost = `seed-${seed}`;
  async function api(method, path, body?) {
    const headers = { authorization: `Basic ${btoa('guest:guest')}`, 'content-type': 'application/json' };
    const response = await fetch(`${node.managementUrl}/api/${path}`, { method, headers, body: JSON.stringify(body) });
    const answer = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${answer}`);
  }
  await api('PUT', `vhosts/${vhost}`, { default_queue_type: queue.vhostDefault });
  await api('PUT', `permissions/${vhost}/guest`, { configure: '.*', write: '.*', read: '.*' });
  for (const [name, policy] of Object.entries(policiesOf(situation)))
    await api('PUT', `policies/${vhost}/${name}`, policy);

  return {
    url: `${node.url}/${vhost}`,
    clock: realClock,
    clientOptions: { reconnect: { initialInterval: 20, maxInterval: 200 } },
    until,
    lull() {
      let last = { frames: -1, at: 0 };
      return until(() => {
        if (frames() !== last.frames) last = { frames: frames(), at: performance.now() };
        return performance.now() - last.at >= SILENCE;
      }, LONGEST_WAIT_FOR_SILENCE);
    },
    close: () => api('DELETE', `vhosts/${vhost}`),
  };
}
