import { afterAll, beforeAll, test } from 'vitest';
import { type Brokers, compare, report, shrink } from './compare.js';
import { script } from './script.js';

const { env } = process;
const firstSeed = Number(env.DIFFERENTIAL_SEED ?? 1);
const count = Number(env.DIFFERENTIAL_COUNT ?? (env.DIFFERENTIAL_SEED ? 1 : 40));
const without = env.DIFFERENTIAL_WITHOUT?.split(',');
const selfCheck = env.DIFFERENTIAL_SUBJECT === 'rabbitmq';

const brokers = {} as Brokers;
let bundled;

beforeAll(async () => {
  if (!env.TEST_RABBITMQ_URL) throw new Error('This test needs a RabbitMQ: run it with `npm run test:rabbitmq`.');
  if (!selfCheck) bundled = await (await import('springhare/broker')).Broker.start({ port: 0 });
  brokers.reference = env.TEST_RABBITMQ_URL;
  brokers.subject = bundled?.url ?? env.TEST_RABBITMQ_URL;
});
afterAll(() => bundled?.close());

const seeds = Array.from({ length: count }, (_, index) => firstSeed + index);

test.concurrent.for(seeds)('a client sees no difference with seed %i', async (seed, { expect }) => {
  let difference = await compare(brokers, script(seed, without), selfCheck ? 4 : 1);
  if (difference && count === 1) difference = await shrink(brokers, difference, 60_000);
  if (!difference) return;
  // Of a long run of steps, the end says most.
  const text = count === 1 ? report(difference) : report({ ...difference, agreed: difference.agreed.slice(-3) });
  expect.fail(`${text}\nDIFFERENTIAL_SEED=${seed} plays this alone, and cuts it down to the steps that matter.`);
});
