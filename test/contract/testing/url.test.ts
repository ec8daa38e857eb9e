import { setTimeout } from 'node:timers/promises';
import { Queue } from 'springhare';
import { expect, test } from 'vitest';
import { fail, ignore, listener, start } from '../../../packages/testing/test/support.js';
import { unique, useTarget } from '../../support/target.js';

// Given a URL, the kit treats even a bundled broker as one that it cannot look into.
const target = useTarget();

test('with a url, idle waits through a chain and a backlog', async () => {
  const [first, second] = [unique('first'), unique('second')];
  const forward = (id, template) => setTimeout(1).then(() => template.convertAndSend(second, id));
  const last = listener(second, ignore, { prefetch: 1, queuesToDeclare: new Queue(second, { quorum: true }) });
  const rabbit = await start([listener(first, forward), last], { url: target.url });
  for (let id = 0; id < 20; id++) void rabbit.template.convertAndSend(first, id);
  await rabbit.idle();
  expect(rabbit.url).toBe(target.url);
  expect(rabbit.handled({ queue: second })).toHaveLength(20);
});

test('with a url, advance waits for delays and moves retries', async () => {
  const queue = unique('orders');
  const rabbit = await start([listener(queue, fail, { retry: { initialInterval: 50 } })], { url: target.url });
  // The first delay takes real time to declare its queues.
  await rabbit.template.convertAndSend('', queue, 0, { delay: 3_600_000 });
  await rabbit.template.convertAndSend('', queue, 1, { delay: 700 });
  await rabbit.clock.advance(700);
  await rabbit.expectFailure({ times: 1 });
  await rabbit.clock.advance(150);
  await rabbit.expectParked({ queue, times: 1 });
});

test('with a url, connections can be dropped, and what needs the private broker says so', async () => {
  const queue = unique('orders');
  const rabbit = await start([listener(queue, ignore)], { url: target.url });
  await rabbit.faults.dropConnections();
  await rabbit.template.convertAndSend(queue, 1);
  await rabbit.expectHandled({ times: 1 });
  expect(() => rabbit.faults.nackNextPublish()).toThrow('needs the private broker');
  await expect(rabbit.clock.advance(30 * 60_000)).rejects.toThrow('cannot be skipped');
});
