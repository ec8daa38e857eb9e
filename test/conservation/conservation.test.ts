import { beforeAll, test } from 'vitest';
import { rabbitmqVersion } from '../support/target.js';
import { play } from './play/play.js';
import { report, wholeJournal } from './report.js';
import { situationOf } from './situation/situation.js';
import { bundledStage } from './stage/bundled.js';
import { simulateNodeTimers } from './stage/node-timers.js';
import { rabbitStage, startNode } from './stage/rabbitmq.js';

const { env } = process;
const realTime = rabbitmqVersion !== undefined;
const firstSeed = Number(env.CONSERVATION_SEED ?? 1);
const count = Number(env.CONSERVATION_COUNT ?? (env.CONSERVATION_SEED ? 1 : realTime ? 20 : 75));
const without = env.CONSERVATION_WITHOUT?.split(',');

// amqplib takes a stack trace at each call, and vitest maps every line of it to its source.
beforeAll(() => {
  const { stackTraceLimit } = Error;
  if (count > 1) Error.stackTraceLimit = 0;
  return () => Object.assign(Error, { stackTraceLimit });
});

let node;
beforeAll(async () => {
  if (!realTime) return simulateNodeTimers();
  node = await startNode();
  return node.close;
});

const openStage = (situation, frames) => (node ? rabbitStage(node, situation, frames) : bundledStage(situation));
/** Each has found a fault that the first seeds do not meet. */
const TELLING = realTime || env.CONSERVATION_SEED ? [] : [2038, 2742, 2928, 4118, 4987];
const seeds = [...Array.from({ length: count }, (_, index) => firstSeed + index), ...TELLING];

// A simulated clock moves when the whole process is still, so those situations take turns.
test.for(seeds)('messages are conserved with seed %i', { concurrent: realTime }, async (seed, { expect }) => {
  const situation = situationOf(seed, realTime, without);
  const ledger = await play(situation, openStage);
  if (env.CONSERVATION_JOURNAL) console.log(wholeJournal(ledger));
  if (ledger.faults.size > 0) expect.fail(report(situation, ledger));
});
