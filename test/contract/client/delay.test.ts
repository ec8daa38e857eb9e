import { describe, expect, test } from 'vitest';
import {
  AnonymousQueue,
  Binding,
  BindingBuilder,
  CustomExchange,
  DirectExchange,
  FanoutExchange,
  HeadersExchange,
  Queue,
  TopicExchange,
} from '#client';
import { rabbitmqVersion, unique, useTarget } from '../../support/target.js';
import { connect, foreignChannel, range } from './setup.js';

const DAY = 86_400_000;

async function delayedRoute(admin, exchange = new DirectExchange(unique('x'), { delayed: true })) {
  const queue = new Queue(unique('q'));
  const values = exchange.type === 'headers' ? { kind: 'order' } : {};
  await admin.declare(
    exchange,
    queue,
    new Binding({ exchange: exchange.name, destination: queue.name, routingKey: 'a.b', arguments: values }),
  );
  return [exchange.name, queue.name];
}

describe.each(rabbitmqVersion ? [false] : [true, false])('with the delayed exchange type: %s', (delayedExchange) => {
  const target = useTarget({ delayedExchange });

  test.each([
    ['direct', () => new DirectExchange(unique('x'), { delayed: true })],
    ['fanout', () => new FanoutExchange(unique('x'), { delayed: true })],
    ['topic', () => new TopicExchange(unique('x'), { delayed: true })],
    ['headers', () => new HeadersExchange(unique('x'), { delayed: true })],
    ['plain', () => new DirectExchange(unique('x'))],
    [
      'custom',
      () => new CustomExchange(unique('x'), 'x-delayed-message', { arguments: { 'x-delayed-type': 'topic' } }),
    ],
  ])('delays through a %s exchange, once, and shows the message as it was sent', async (_, create) => {
    const { admin, template, next, count } = connect(target.url);
    const [exchange, queue] = await delayedRoute(admin, create());
    const sentAt = performance.now();
    await template.convertAndSend(exchange, 'a.b', 'late', {
      delay: 100,
      expiration: 50_000,
      headers: { kind: 'order' },
    });
    const { properties } = await next(queue);
    expect(performance.now() - sentAt).toBeGreaterThanOrEqual(100);
    expect(properties).toMatchObject({
      receivedExchange: exchange,
      receivedRoutingKey: 'a.b',
      receivedDelay: 100,
      expiration: 50_000,
    });
    expect(properties.headers).toEqual({ kind: 'order' });
    expect(await count(queue)).toBe(0);
  });

  test('delays to the default exchange, by a header from a post-processor, and a forward is not delayed again', async () => {
    const { admin, template, queue, next, count } = connect(target.url);
    const name = await admin.declareQueue(new AnonymousQueue());
    await template.convertAndSend(name, 'late', (message) => {
      message.properties.setHeader('x-delay', '150');
      return message;
    });
    const message = await next(name);
    expect(message.properties).toMatchObject({ receivedExchange: '', receivedRoutingKey: name, receivedDelay: 150 });
    const onward = await queue();
    await template.send('', onward, message);
    expect(await count(onward)).toBe(1);
    expect((await next(onward)).properties.receivedDelay).toBeUndefined();
  });

  test('lets short delays overtake long ones, of up to years, and outlives the sender', async () => {
    const sender = connect(target.url);
    const [exchange, queue] = await delayedRoute(sender.admin);
    await Promise.all(
      [3000 * DAY, 365 * DAY, 60 * DAY, 2 ** 32, 2 ** 31, 300, 1].map((delay) =>
        sender.template.convertAndSend(exchange, 'a.b', delay, { delay }),
      ),
    );
    await sender.factory.close();
    const { next, count } = connect(target.url);
    expect([await next(queue), await next(queue)].map(({ body }) => Number(body)).sort((a, b) => a - b)).toEqual([
      1, 300,
    ]);
    expect(await count(queue)).toBe(0);
  }, 120_000);

  test('delivers none of 200 random delays early, whatever their priority, and loses none', async () => {
    const { admin, template, listen } = connect(target.url);
    const [exchange, queue] = await delayedRoute(admin);
    const lateness = new Map();
    await listen(queue, ({ n, due }) => void lateness.set(n, performance.now() - due));
    await Promise.all(
      range(200).map((n) => {
        const delay = 1 + ((n * 7919) % 500);
        return template.convertAndSend(
          exchange,
          'a.b',
          { n, due: performance.now() + delay },
          { delay, priority: n % 10 },
        );
      }),
    );
    await expect.poll(() => lateness.size).toBe(200);
    expect(Math.min(...lateness.values())).toBeGreaterThanOrEqual(0);
  }, 60_000);

  test('lets no undeliverable message hold up others', async () => {
    const { admin, template, next } = connect(target.url);
    const [exchange, queue] = await delayedRoute(admin);
    await Promise.all(range(100).map((n) => template.convertAndSend(exchange, 'unbound', n, { delay: 64 })));
    await template.convertAndSend(exchange, 'a.b', 'behind them', { delay: 64 });
    expect(String((await next(queue)).body)).toBe('behind them');
  });

  test('lets no full queue hold up the delayed messages of others', async () => {
    const { admin, template, queue, next } = connect(target.url, { delayPrefix: unique('later') });
    const [front, back] = [new FanoutExchange(unique('x')), new FanoutExchange(unique('x'))];
    const full = new Queue(unique('full'), { maxLength: 1, overflow: 'reject-publish' });
    await admin.declare(front, back, full, BindingBuilder.bind(back).to(front), BindingBuilder.bind(full).to(back));
    const other = await queue();
    const send = (exchange, key) => template.convertAndSend(exchange, key, key, { delay: 1 });
    await Promise.all(range(50).flatMap(() => [send(front.name, ''), send('', full.name)]));
    await send('', other);
    expect(String((await next(other))?.body)).toBe(other);
  });

  test('refuses a delay that it cannot honour', async () => {
    const { template, queue } = connect(target.url);
    const name = await queue();
    for (const delay of [Number.NaN, Number.POSITIVE_INFINITY, 2 ** 38]) {
      await expect(template.convertAndSend('', name, 1, { delay })).rejects.toMatchObject({ code: 'INVALID_DELAY' });
    }
    await expect(template.convertAndSend('', unique('none'), 1, { delay: 1 })).rejects.toMatchObject({
      code: 'UNROUTABLE',
    });
    await expect(template.convertAndSend(unique('none'), '', 1, { delay: 1 })).rejects.toMatchObject({
      code: 'NOT_FOUND',
    });
  });

  test('keeps using an exchange that was declared before the broker had the delayed type', async () => {
    const { admin, template, next } = connect(target.url);
    const name = unique('x');
    await (await foreignChannel(target.url)).assertExchange(name, 'direct');
    const [exchange, queue] = await delayedRoute(admin, new DirectExchange(name, { delayed: true }));
    await template.convertAndSend(exchange, 'a.b', 1, { delay: 20 });
    expect((await next(queue)).properties.receivedDelay).toBe(20);
  });

  test('declares its queues under its prefix, and only as high as needed', async () => {
    const delayPrefix = unique('later');
    const { admin, template, holds, count } = connect(target.url, { delayPrefix });
    const [exchange, queue] = await delayedRoute(admin, new DirectExchange(unique('x')));
    await template.convertAndSend(exchange, 'a.b', 1, { delay: 1500 });
    await holds(queue, 1);
    expect([await count(`${delayPrefix}.wait.15360`), await count(`${delayPrefix}.wait.16384`)]).toEqual([
      0,
      undefined,
    ]);
  });

  test('delays a message that has been dead-lettered, and keeps that record', async () => {
    const { admin, template, queue, next } = connect(target.url);
    const exchange = new FanoutExchange(unique('x'));
    const dead = new Queue(unique('dead'));
    await admin.declare(exchange, dead, BindingBuilder.bind(dead).to(exchange));
    const source = await queue({ ttl: 0, deadLetterExchange: exchange });
    await template.convertAndSend(source, 'expired');
    const message = await next(dead.name);
    await template.send('', dead.name, message, { delay: 7 });
    expect((await next(dead.name)).properties.headers).toEqual(message.properties.headers);
  });
});
