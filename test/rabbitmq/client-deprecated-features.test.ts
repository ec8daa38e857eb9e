import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { AnonymousQueue, Queue } from '#client';
import { Channel } from '../../packages/client/src/connection/channel.js';
import { connect, fail, range } from '../contract/client/setup.js';
import { startRabbit } from './launcher/index.js';

let node;
// As RabbitMQ 4.3 is by default.
beforeAll(async () => {
  const denied = ['transient_nonexcl_queues', 'global_qos'].map((name) => [
    `deprecated_features.permit.${name}`,
    false,
  ]);
  node = await startRabbit({ plugins: [], config: Object.fromEntries(denied) });
});
afterAll(() => node?.close());

test('nothing that the client declares by itself is refused there', async () => {
  const declared = vi.spyOn(Channel.prototype, 'declareQueue');
  onTestFinished(() => declared.mockRestore());
  const { admin, template, listen, queue, events, logs } = connect(node.url);
  const names = [await queue(), await queue({ quorum: true }), await admin.declareQueue(new AnonymousQueue())];
  // Messages that come back from another process make the listener declare its markers.
  const other = connect(node.url);
  let held = 0;
  await other.listen(names[0], () => new Promise(() => held++));
  await template.convertAndSend(names[0], 0);
  await expect.poll(() => held).toBe(1);
  await other.factory.close(0);

  const retry = { maxAttempts: 2, initialInterval: 1500, blocking: false };
  await listen(names, (n) => (n < 0 ? -n : fail()), { retry });
  for (const name of names) await template.convertAndSend('', name, 1, { delay: 50 });
  expect(await template.convertSendAndReceive(names[0], -1)).toBe(1);
  await expect.poll(() => events.parked.length, { timeout: 60_000 }).toBe(4);
  expect(await admin.listParked(names[1])).toHaveLength(1);

  const queues = declared.mock.calls.map(([each]) => each);
  expect(queues.map(({ name }) => name).join()).toMatch(/(?=.*\.redelivered\.)(?=.*\.parked)(?=.*springhare\.delay)/);
  const used = queues.flatMap((each) => Object.keys(each.arguments));
  expect(used.filter((name) => /queue-mode|queue-version|consumer-timeout|master-locator/.test(name))).toEqual([]);
  expect(logs.filter(({ message }) => /refused|deprecated/i.test(message))).toEqual([]);
});

test('a transient queue gives one error, with the cure', async () => {
  const { admin, logs } = connect(node.url);
  const queues = range(20).map((n) => new Queue(`q${n}`, { durable: n !== 7 }));
  await expect(admin.declare(...queues)).rejects.toMatchObject({
    code: 'BROKER_REFUSED',
    message: expect.stringMatching(/^Could not declare queue "q7".*Leave out durable: false/s),
  });
  await admin.declare(new Queue('q7', { autoDelete: true, expires: 60_000 }), new AnonymousQueue());
  expect(logs.filter(({ level }) => level === 'warn')).toHaveLength(1);
});
