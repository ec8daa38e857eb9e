import { EventEmitter, once } from 'node:events';
import { expect, test } from 'vitest';
import { ignore, listener, start } from './support.js';

const redeliveries = (rabbit) =>
  rabbit.handled().map(({ payload, message }) => [payload, message.properties.redelivered]);

test('after dropped connections, idle waits until the application is back', async () => {
  const rabbit = await start([listener('orders', ignore)]);
  const lost = [];
  rabbit.app.events.on('lost', ({ role }) => lost.push(role));
  for (let round = 1; round <= 5; round++) {
    await rabbit.faults.dropConnections();
    await rabbit.idle();
    expect(lost).toHaveLength(2 * round);
    expect(rabbit.app.health().ready).toBe(true);
  }
  await rabbit.faults.dropConnections();
  void rabbit.template.convertAndSend('orders', 1);
  await rabbit.idle();
  expect(redeliveries(rabbit)).toEqual([[1, false]]);
});

test('a message that is being handled when the connection drops comes again', async () => {
  const gate = new EventEmitter();
  const rabbit = await start([listener('orders', () => gate.emit('entered') && once(gate, 'open'))]);
  await Promise.all([once(gate, 'entered'), rabbit.template.convertAndSend('orders', 1)]);
  await rabbit.faults.dropConnections();
  gate.emit('open');
  await rabbit.idle();
  expect(redeliveries(rabbit)).toEqual([
    [1, false],
    [1, true],
  ]);
});

test('nacks the next publish, and only that', async () => {
  const rabbit = await start([listener('orders', ignore)]);
  rabbit.faults.nackNextPublish();
  await expect(rabbit.template.convertAndSend('orders', 1)).rejects.toMatchObject({ code: 'NACKED' });
  await rabbit.template.convertAndSend('orders', 2);
  await rabbit.idle();
  expect(rabbit.sent().map(({ state }) => state)).toEqual(['failed', 'routed']);
  expect(redeliveries(rabbit)).toEqual([[2, false]]);
});

test('blocked sends rest, and go on when publishers are unblocked', async () => {
  const rabbit = await start([listener('orders', ignore)]);
  rabbit.faults.blockPublishers();
  for (const id of [1, 2, 3]) void rabbit.template.convertAndSend('orders', id);
  await rabbit.idle();
  expect(rabbit.handled()).toEqual([]);
  expect(rabbit.app.health().ready).toBe(false);

  rabbit.faults.unblockPublishers();
  await rabbit.idle();
  expect(rabbit.handled().map(({ payload }) => payload)).toEqual([1, 2, 3]);
});

test('closing unblocks publishers, and lets their sends finish', async () => {
  const rabbit = await start([listener('orders', ignore)]);
  rabbit.faults.blockPublishers();
  const sent = rabbit.template.convertAndSend('orders', 1);
  await rabbit.idle();
  await rabbit.close();
  await expect(sent).resolves.toBeUndefined();
});

test('redelivers the next message of a queue, once', async () => {
  const rabbit = await start([listener('other', ignore), listener('orders', ignore)]);
  rabbit.faults.redeliverNext('orders');
  for (const [id, queue] of ['other', 'orders', 'orders'].entries()) {
    await rabbit.template.convertAndSend(queue, id);
    await rabbit.idle();
  }
  expect(redeliveries(rabbit)).toEqual([
    [0, false],
    [1, false],
    [1, true],
    [2, false],
  ]);
});
