import { setImmediate, setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import { DirectExchange } from 'springhare';
import { RabbitTest } from 'springhare/testing';
import { expect, test } from 'vitest';
import { fail, listener } from './support.js';

const stage = fc.record({
  delay: fc.oneof(fc.constant(0), fc.integer({ min: 1, max: 5000 })),
  viaLadder: fc.boolean(),
  failures: fc.integer({ min: 0, max: 2 }),
  backoff: fc.integer({ min: 1, max: 2000 }),
  blocking: fc.boolean(),
  prefetch: fc.constantFrom(3, 250),
  pause: fc.constantFrom('none', 'turn', 'timer'),
  awaitsSend: fc.boolean(),
  compression: fc.constantFrom(undefined, 'gzip'),
});
const scenario = fc.record({
  stages: fc.array(stage, { minLength: 1, maxLength: 4 }),
  // Each step sends a message or does not, and then moves the clock.
  steps: fc.array(fc.record({ sends: fc.boolean(), advance: fc.oneof(fc.constant(0), fc.nat(6000)) }), {
    minLength: 2,
    maxLength: 6,
  }),
});
const MOST_MESSAGES = 3;
const pauses = { none: () => {}, turn: () => setImmediate(), timer: () => setTimeout(2) };

/** When each call of a handler is due, for a message that is sent at `time`. */
function timetable(stages, id, time) {
  return stages.flatMap(({ delay, failures, backoff }, index) => {
    time += delay;
    return Array.from({ length: failures + 1 }, (_, attempt) => {
      if (attempt > 0) time += backoff * 2 ** (attempt - 1);
      return { time, call: `${time}: message ${id} at stage ${index}` };
    });
  });
}

async function play({ stages, steps }) {
  const calls = [];
  const forward = (template, index, id) => {
    const { delay, viaLadder, compression } = stages[index];
    return template.convertAndSend(viaLadder ? '' : 'delayed', `stage${index}`, id, { delay, compression });
  };
  const components = stages.map(({ failures, backoff, blocking, prefetch, pause, awaitsSend }, index) => {
    const attempts = Array(MOST_MESSAGES).fill(0);
    const handle = async (id, template) => {
      await pauses[pause]();
      calls.push(`${rabbit.clock.now() - begin}: message ${id} at stage ${index}`);
      if (attempts[id]++ < failures) fail();
      const sent = stages[index + 1] && forward(template, index + 1, id);
      if (awaitsSend) await sent;
    };
    const queue = `stage${index}`;
    return listener(queue, handle, {
      bindings: { queue, exchange: new DirectExchange('delayed', { delayed: true }), key: queue },
      retry: { initialInterval: backoff, blocking },
      concurrency: MOST_MESSAGES,
      prefetch,
    });
  });
  await using rabbit = await RabbitTest.start({ components, timeout: 20_000 });
  rabbit.allowFailures('out of stock');
  const begin = rabbit.clock.now();
  const due = [];
  let now = 0;
  let sent = 0;
  for (const { sends, advance } of [{ sends: true, advance: 0 }, ...steps, { sends: false, advance: 60_000 }]) {
    if (sends && sent < MOST_MESSAGES) {
      due.push(...timetable(stages, sent, now));
      void forward(rabbit.template, 0, sent++);
    }
    await (advance === 0 ? rabbit.idle() : rabbit.clock.advance(advance));
    now += advance;
    const expected = due.filter(({ time }) => time <= now).map(({ call }) => call);
    expect(calls.toSorted()).toEqual(expected.sort());
  }
}

test(
  'after idle and advance, exactly the calls that are due have happened, each at its time',
  { timeout: 300_000 },
  () => fc.assert(fc.asyncProperty(scenario, play), { seed: 6, numRuns: 30 }),
);
