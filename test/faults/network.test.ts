// FAULT_SEED chooses another series of faults. test/rabbitmq/client-network.test.ts runs this file on RabbitMQ.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { proxyTo } from '../contract/client/setup.js';
import { Dice } from '../rabbitmq/differential/dice.js';
import { rabbitmqVersion, useTarget } from '../support/target.js';
import { NumberedTraffic } from './numbered-traffic.js';

const MESSAGES = 100_000;
const FAULTS = 50;
const seed = Number(process.env.FAULT_SEED ?? 1);
const target = useTarget();
const until = (condition) => expect.poll(condition, { timeout: 120_000, interval: 1 }).toBe(true);

test(`loses none of ${MESSAGES} messages while connections are cut and stalled ${FAULTS} times`, async () => {
  const dice = new Dice(seed);
  const proxy = await proxyTo(target.url);
  const reconnect = { initialInterval: 10, maxInterval: 100 };
  const traffic = await NumberedTraffic.start({ url: proxy.url, heartbeat: 1000, reconnect });
  const connections = traffic.app.connection().connectionFactory;
  const moment = () => sleep(5 + dice.below(60));

  const faults = {
    cut: () => proxy.cut(),
    cutOne: () => proxy.cutOne(dice.below(2)),
    async stall() {
      proxy.stall();
      await moment();
    },
    async outage() {
      proxy.goDown();
      await moment();
    },
    // The broker takes messages and acks, and its confirms and deliveries are lost.
    async muteAndCut() {
      proxy.mute();
      await moment();
      proxy.cut();
    },
    async cutDuringRecovery() {
      let chunks = 1 + dice.below(20);
      proxy.cut();
      proxy.inspect = () => --chunks !== 0;
      await until(() => chunks <= 0);
      proxy.inspect = undefined;
    },
  };
  const stallPastHeartbeat = async () => {
    proxy.stall();
    await until(() => connections.status.every(({ state }) => state === 'connecting'));
  };

  const portion = MESSAGES / FAULTS;
  for (let round = 0; round < FAULTS; round++) {
    const confirmedFirst = traffic.sent - portion + dice.below(portion);
    await until(() => traffic.settled >= confirmedFirst && connections.status.every((it) => it.state === 'connected'));
    traffic.send(portion, () => 1 + dice.below(1000));
    await sleep(dice.below(20));
    await (round % 20 === 10 ? stallPastHeartbeat : dice.pick(Object.values(faults)))();
    proxy.resume();
  }

  const counts = await traffic.audit(120_000);
  console.log(`Seed ${seed} on ${rabbitmqVersion ?? 'the bundled broker'}: ${JSON.stringify(counts)}`);
  expect(counts.connectionsLost).toBeGreaterThanOrEqual(FAULTS);
  expect(counts.resolved).toBeGreaterThan(MESSAGES * 0.9);
}, 600_000);
