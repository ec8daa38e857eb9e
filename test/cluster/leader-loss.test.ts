// FAULT_SEED chooses other delays, and other moments for the kills.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { connect, outcomeOf } from '../contract/client/setup.js';
import { NumberedTraffic } from '../faults/numbered-traffic.js';
import { Dice } from '../rabbitmq/differential/dice.js';
import { type RabbitCluster, startCluster } from '../rabbitmq/launcher/index.js';

const MESSAGES = 100_000;
const PORTION = 2000;
const KILLS = 2;
/** Over the 3 minutes after which RabbitMQ tries again to dead-letter what no queue confirmed. */
const PATIENCE = 240_000;
const seed = Number(process.env.FAULT_SEED ?? 1);

let cluster: RabbitCluster;
beforeAll(async () => {
  cluster = await startCluster({ plugins: [] });
});
afterAll(() => cluster?.close());

async function leaderOf(queue: string) {
  const listing = await cluster.nodes[0]!.ctl('list_queues', 'name', 'leader', '--formatter=json');
  const { leader } = JSON.parse(listing).find(({ name }) => name === queue);
  return cluster.nodes.find(({ name }) => name === leader)!;
}

test(`loses none of ${MESSAGES} messages while the quorum leader is killed ${KILLS} times`, async () => {
  const dice = new Dice(seed);
  const traffic = await NumberedTraffic.start({ addresses: cluster.urls }, { quorum: true });
  const settledReaches = (count) =>
    expect.poll(() => traffic.settled, { timeout: PATIENCE, interval: 5 }).toBeGreaterThanOrEqual(count);
  const sendUpTo = async (total) => {
    while (traffic.sent < total) {
      await settledReaches(traffic.sent - PORTION);
      traffic.send(PORTION, () => 1 + dice.below(8000));
    }
  };

  const stage = MESSAGES / KILLS;
  const pendingAtKills = [];
  for (let start = 0; start < MESSAGES; start += stage) {
    const leader = await leaderOf(traffic.queue);
    // The first delayed sends wait for the ladder to be declared.
    await sendUpTo(start + PORTION);
    await settledReaches(traffic.sent);
    await sendUpTo(start + stage / 4 + dice.below(stage / 4));
    pendingAtKills.push(traffic.pendingDelays);
    await leader.kill();
    await sendUpTo(start + stage);
    await leader.start();
  }

  const counts = await traffic.audit(PATIENCE);
  console.log(`Seed ${seed} on three nodes: ${JSON.stringify({ ...counts, pendingAtKills })}`);
  expect(Math.min(...pendingAtKills)).toBeGreaterThan(0);
  expect(counts.connectionsLost).toBeGreaterThan(0);
  expect(counts.resolved).toBeGreaterThan(MESSAGES * 0.9);
  expect(traffic.app.health().status).toBe('UP');
});

test('rejects sends while two of three nodes are down, and goes on when they are back', async () => {
  const { template, queue, listen } = connect(undefined, { addresses: cluster.urls, sendTimeout: 5000 });
  const name = await queue({ quorum: true });
  const seen = new Set();
  await listen(name, (text) => void seen.add(text));
  const majority = cluster.nodes.slice(0, 2);
  await Promise.all(majority.map((node) => node.kill()));
  expect(await outcomeOf(template.convertAndSend(name, 'during'))).toMatch(/SEND_TIMEOUT|NACKED/);
  await Promise.all(majority.map((node) => node.start()));
  const patience = { timeout: PATIENCE, interval: 500 };
  await expect.poll(() => outcomeOf(template.convertAndSend(name, 'after')), patience).toBe('resolved');
  await expect.poll(() => seen.has('after'), patience).toBe(true);
});
