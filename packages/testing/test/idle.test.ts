import { EventEmitter, once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { connect } from 'amqplib';
import {
  Acknowledgment,
  BatchingRabbitTemplate,
  Component,
  RabbitAdmin,
  RabbitListener,
  RabbitTemplate,
} from 'springhare';
import { expect, test } from 'vitest';
import { fail, ignore, listener, Order, rejection, start } from './support.js';

const countIn = async (rabbit, queue) => (await rabbit.get(RabbitAdmin).getQueueInfo(queue)).messageCount;

test('waits through a chain of listeners, for slow handlers and for sends that nobody awaits', async () => {
  const seen = [];
  const rabbit = await start([
    listener('a', (id, template) => void template.convertAndSend('', 'b', id, { compression: 'gzip' })),
    listener('b', (id, template) => setTimeout(30).then(() => template.convertAndSend('c', id))),
    listener('c', (id) => seen.push(id)),
  ]);
  void rabbit.template.convertAndSend('a', 7, (message) => setTimeout(30, message));
  await rabbit.idle();
  expect(seen).toEqual([7]);
});

test('waits for a backlog that moves one ack at a time, and for megabytes in the sockets', async () => {
  const rabbit = await start([listener('small', ignore, { prefetch: 1 }), listener('large', ignore)]);
  for (let id = 0; id < 200; id++) void rabbit.template.convertAndSend('small', id);
  for (let id = 0; id < 3; id++) void rabbit.template.convertAndSend('large', Buffer.alloc(8 * 2 ** 20));
  await rabbit.idle();
  expect(rabbit.handled()).toHaveLength(203);
});

test("waits for what the test's own client has published without a confirm", async () => {
  const rabbit = await start([listener('orders', ignore)]);
  const connection = await connect(rabbit.url);
  const channel = await connection.createChannel();
  for (let id = 0; id < 50; id++) channel.sendToQueue('orders', Buffer.from('x'));
  await rabbit.idle();
  expect(rabbit.handled()).toHaveLength(50);
  await connection.close();
});

test('waits for an interceptor that is a bean', async () => {
  @Component()
  class Slow {
    aroundSend(_, next) {
      return setTimeout(30).then(next);
    }
  }
  const rabbit = await start([Slow, listener('orders', ignore)]);
  void rabbit.template.convertAndSend('orders', 1);
  await rabbit.idle();
  expect(rabbit.handled()).toHaveLength(1);
});

test('waits for parking, but not for the next attempt', async () => {
  const rabbit = await start([listener('retried', fail), listener('parked', fail, { retry: { maxAttempts: 1 } })]);
  rabbit.allowFailures('out of stock');
  for (const queue of ['retried', 'retried', 'parked']) void rabbit.template.convertAndSend(queue, 1);
  await rabbit.idle();
  expect(rabbit.failures({ queue: 'retried' })).toHaveLength(1);
  expect(rabbit.parked().map(({ destination }) => destination)).toEqual(['parked.parked']);
});

test('does not wait for a stopped listener, and waits for one that is starting', async () => {
  const rabbit = await start([listener('orders', ignore, { autoStartup: false })]);
  await rabbit.template.convertAndSend('orders', 1);
  await rabbit.idle();
  expect(await countIn(rabbit, 'orders')).toBe(1);

  void rabbit.app.listeners.get('orders').start();
  await rabbit.idle();
  expect(rabbit.handled()).toHaveLength(1);
});

test('does not wait for a manual ack, and waits for what it sets off', async () => {
  @Component()
  class Holder {
    held: Acknowledgment[] = [];

    @RabbitListener({ queuesToDeclare: 'orders', ackMode: 'manual', prefetch: 1 })
    hold(_: Order, acknowledgment: Acknowledgment) {
      this.held.push(acknowledgment);
    }
  }
  const rabbit = await start([Holder]);
  const { held } = rabbit.get(Holder);
  for (let id = 0; id < 20; id++) await rabbit.template.convertAndSend('orders', new Order(id));
  for (let id = 0; id < 20; id++) {
    await rabbit.idle();
    expect(held).toHaveLength(id + 1);
    held[id].ack();
  }
});

test('leaves a partial batch to the clock, in a listener and in a template', async () => {
  const rabbit = await start([listener('orders', ignore, { batch: { size: 10, timeout: 500 } })], {
    rabbitmq: { batching: { timeout: 200 } },
  });
  for (const id of [1, 2]) void rabbit.get(BatchingRabbitTemplate).convertAndSend('orders', new Order(id));
  await rabbit.clock.advance(699);
  expect(rabbit.handled()).toEqual([]);
  await rabbit.clock.advance(1);
  expect(rabbit.handled(Order).map(({ payload }) => payload.id)).toEqual([1, 2]);
});

test('sends off the batch that a handler is waiting for', async () => {
  const forward = (id) => rabbit.get(BatchingRabbitTemplate).convertAndSend('b', id);
  const rabbit = await start([listener('a', forward), listener('b', ignore)], {
    rabbitmq: { batching: { timeout: 200 } },
  });
  await rabbit.template.convertAndSend('a', 1);
  await rabbit.idle();
  expect(rabbit.handled({ queue: 'b' })).toHaveLength(1);
});

test('waits for a reply, unless the request is waiting for the clock', async () => {
  const rabbit = await start([listener('double', (n) => setTimeout(10, n * 2))]);
  const replies = [];
  for (const delay of [0, 60_000]) {
    const options = { delay, timeout: 60_000 };
    void rabbit.template.convertSendAndReceive('', 'double', delay + 1, options).then((reply) => replies.push(reply));
  }
  await rabbit.idle();
  expect(replies).toEqual([2]);
  await rabbit.clock.advance(60_000);
  expect(replies).toEqual([2, 120_002]);
});

test('follows messages across named connections, which have a broker each unless they share an address', async () => {
  const relay = (id) => rabbit.get(RabbitTemplate, 'audit').convertAndSend('log', id);
  const rabbit = await start([listener('orders', relay), listener('log', ignore, { connection: 'reader' })], {
    rabbitmq: {},
    connections: { audit: { url: 'amqp://audit.invalid' }, reader: { url: 'amqp://audit.invalid' } },
  });
  void rabbit.template.convertAndSend('orders', 1);
  await rabbit.idle();
  expect(rabbit.handled({ connection: 'reader' })).toHaveLength(1);
  expect(await rabbit.get(RabbitAdmin).getQueueInfo('log')).toBeNull();
});

test('names the handler that does not finish', async () => {
  const gate = new EventEmitter();
  const rabbit = await start([listener('orders', () => once(gate, 'open'))], { timeout: 300 });
  await rabbit.template.convertAndSend('orders', 1);
  const error = await rejection(rabbit.idle());
  expect(error.code).toBe('NOT_IDLE');
  expect(error.message).toContain('orders.handle is handling a message from "orders"');
  gate.emit('open');
});

test('gives up on messages that go round in a circle, and shows them', async () => {
  const again = (id, template) => template.convertAndSend('loop', id);
  const rabbit = await start([listener('loop', again)], { timeout: 50 });
  await rabbit.template.convertAndSend('loop', 1);
  await expect(rabbit.idle()).rejects.toThrow(/in a circle\?.*1 was sent to the queue "loop"/s);
});
