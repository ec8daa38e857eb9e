import { expect, test } from 'vitest';
import {
  AnonymousQueue,
  BindingBuilder,
  CustomExchange,
  Declarables,
  DirectExchange,
  ExchangeBuilder,
  FanoutExchange,
  HeadersExchange,
  Queue,
  QueueBuilder,
  TopicExchange,
} from '#client';
import { unique, useTarget } from '../../support/target.js';
import { connect } from './setup.js';

const target = useTarget();

test('routes through each exchange type, and from exchange to exchange', async () => {
  const { admin, template, count } = connect(target.url);
  const [direct, fanout, topic, headers] = [DirectExchange, FanoutExchange, TopicExchange, HeadersExchange].map(
    (Type) => new Type(unique('x')),
  ) as any[];
  const [a, b, c, d] = ['a', 'b', 'c', 'd'].map((name) => new Queue(unique(name))) as any[];
  await admin.declare(
    new Declarables(
      BindingBuilder.bind(a)
        .to(direct as DirectExchange)
        .with('k'),
      BindingBuilder.bind(b).to(fanout as FanoutExchange),
      BindingBuilder.bind(c)
        .to(topic as TopicExchange)
        .with('k.#'),
      BindingBuilder.bind(d)
        .to(headers as HeadersExchange)
        .whereAll({ size: 7, 'x-kind': 'box' })
        .match(),
      [direct, topic, headers].map((exchange) => BindingBuilder.bind(exchange).to(fanout as FanoutExchange)),
      [a, b, c, d, direct, fanout, topic, headers],
    ),
  );
  await template.convertAndSend(fanout.name, 'k', 1, { headers: { size: 7, 'x-kind': 'bag' } });
  await template.convertAndSend(fanout.name, 'k.more', 2, { headers: { size: 7, 'x-kind': 'box' } });
  expect(await Promise.all([a, b, c, d].map(({ name }) => count(name)))).toEqual([1, 2, 2, 1]);
});

test('binds on the presence of a header', async () => {
  const { admin, template } = connect(target.url);
  const exchange = ExchangeBuilder.headersExchange(unique('x')).build();
  const queue = new AnonymousQueue();
  await admin.declare(exchange, queue, BindingBuilder.bind(queue).to(exchange).where('urgent').exists());
  await template.convertAndSend(exchange.name, '', 'yes', { headers: { urgent: 'very' } });
  await expect(template.convertAndSend(exchange.name, '', 'no')).rejects.toMatchObject({ code: 'UNROUTABLE' });
  expect(await template.receiveAndConvert(queue.name)).toBe('yes');
});

test('declares a custom exchange, and names a type that the broker lacks', async () => {
  const { admin, template, events } = connect(target.url);
  const hash = new CustomExchange(unique('x'), 'x-consistent-hash');
  const queue = new Queue(unique('q'));
  await admin.declare(hash, queue, BindingBuilder.bind(queue).to(hash).with('1'));
  await template.convertAndSend(hash.name, 'any', 'hashed');
  expect(await template.receiveAndConvert(queue.name)).toBe('hashed');
  await expect(admin.declare(new CustomExchange(unique('x'), 'x-nothing'))).rejects.toThrow(/x-nothing/);
  expect(events.lost).toEqual([]);
});

test('applies typed queue arguments', async () => {
  const { admin, template, queue, holds } = connect(target.url);
  const dead = await queue();
  const name = await admin.declareQueue(
    QueueBuilder.durable(unique('q'))
      .maxLength(2)
      .maxPriority(5)
      .deadLetterExchange('')
      .deadLetterRoutingKey(dead)
      .build(),
  );
  for (const priority of [0, 0, 4]) await template.convertAndSend('', name, priority, { priority });
  await holds(dead, 1);
  expect(await template.receiveAndConvert(name)).toBe(0);
  const expiring = await queue({ quorum: true, ttl: 1, deadLetterExchange: '', deadLetterRoutingKey: dead });
  await template.convertAndSend(expiring, 'old');
  await holds(dead, 2);
});

test('reports, purges and deletes', async () => {
  const { admin, template, queue, listen } = connect(target.url);
  const name = await queue();
  await template.convertAndSend(name, 1);
  expect(await admin.getQueueInfo(name)).toEqual({ name, messageCount: 1, consumerCount: 0 });
  await expect(admin.deleteQueue(name, { ifEmpty: true })).rejects.toMatchObject({ code: 'PRECONDITION_FAILED' });
  expect(await admin.purgeQueue(name)).toBe(1);
  const listener = await listen(name, () => {});
  expect(await admin.getQueueInfo(name)).toMatchObject({ consumerCount: 1 });
  await listener.stop();

  const exchange = new FanoutExchange(unique('x'));
  const binding = BindingBuilder.bind(new Queue(name)).to(exchange);
  await admin.declare(exchange, binding);
  await admin.removeBinding(binding);
  await expect(template.convertAndSend(exchange.name, '', 1)).rejects.toMatchObject({ code: 'UNROUTABLE' });
  await admin.deleteExchange(exchange.name);
  await expect(template.convertAndSend(exchange.name, '', 1)).rejects.toMatchObject({ code: 'NOT_FOUND' });
  await admin.deleteQueue(name);
  expect(await admin.getQueueInfo(name)).toBeNull();
});

test('names the queue, the argument and both values when a queue exists with others, and deletes nothing', async () => {
  const { admin, template, queue, count } = connect(target.url);
  const name = await queue();
  await template.convertAndSend(name, 'kept');
  const error = await admin.declare(new Queue(name, { deadLetterExchange: 'failed' })).catch((failure) => failure);
  expect(error.code).toBe('PRECONDITION_FAILED');
  for (const part of [name, 'x-dead-letter-exchange', "'failed'", 'current is none', 'springhare topology apply'])
    expect(error.message).toContain(part);
  expect(await count(name)).toBe(1);
});

test('declares nothing with declare: false', async () => {
  const { admin } = connect(target.url, { declare: false });
  const queue = new Queue(unique('q'));
  await admin.initialize([queue]);
  expect(await admin.getQueueInfo(queue.name)).toBeNull();
});

test('still declares exclusive queues and their bindings with declare: false', async () => {
  const { admin, template, holds } = connect(target.url, { declare: false });
  const queue = new Queue(unique('own'), { exclusive: true });
  await admin.initialize([queue]);
  await admin.initialize([BindingBuilder.bind(queue).to(new DirectExchange('amq.direct')).withQueueName()]);
  await template.convertAndSend('amq.direct', queue.name, 1);
  await holds(queue.name, 1);
});

test('declares a large topology given in any order, and reports a refusal in the middle of one', async () => {
  const { admin, template, count } = connect(target.url);
  const exchange = new FanoutExchange(unique('x'), { autoDelete: true });
  const queues = Array.from({ length: 40 }, () => new Queue(unique('q'), { exclusive: true }));
  await admin.declare(...queues.map((queue) => BindingBuilder.bind(queue).to(exchange)), ...queues, exchange);
  await template.convertAndSend(exchange.name, '', 1);
  expect(await Promise.all(queues.map(({ name }) => count(name)))).toEqual(Array(40).fill(1));
  const changed = new Queue(queues[20].name, { exclusive: true, ttl: 1 });
  await expect(admin.declare(...queues.with(20, changed))).rejects.toThrow(changed.name);
});
