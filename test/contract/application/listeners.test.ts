import {
  Ack,
  Acknowledgment,
  AnonymousQueue,
  Bean,
  Binding,
  BindingBuilder,
  Component,
  Configuration,
  DirectExchange,
  Header,
  Headers,
  Message,
  MessageProperties,
  Payload,
  Queue,
  RabbitAdmin,
  RabbitHandler,
  RabbitListener,
  RabbitTemplate,
  RawMessage,
  SendTo,
  Signal,
  TopicExchange,
  Type,
} from 'springhare';
import { beforeEach, expect, test } from 'vitest';
import { z } from 'zod';
import { unique } from '../../support/target.js';
import { useApplications } from './support.js';

const { run } = useApplications();

class Order {
  id!: number;
  @Type(() => Date) placedAt!: Date;
}
class RushOrder extends Order {}

const order = (id: number, type = Order) => Object.assign(new type(), { id, placedAt: new Date(id) });
const json = (body: object, headers = {}) =>
  new Message(Buffer.from(JSON.stringify(body)), { contentType: 'application/json', headers });

let queue: string;
let exchange: string;
let seen: unknown[];
beforeEach(() => {
  queue = unique('app');
  exchange = unique('app');
  seen = [];
});

test('annotated services exchange an object through a delayed exchange', async () => {
  @Configuration()
  class Topology {
    @Bean() unpaid(): Queue {
      return new Queue(queue);
    }
    @Bean() orders(): DirectExchange {
      return new DirectExchange(exchange, { delayed: true });
    }
    @Bean() binding(): Binding {
      return BindingBuilder.bind(this.unpaid()).to(this.orders()).with('placed');
    }
  }
  @Component()
  class Checkout {
    constructor(private readonly rabbit: RabbitTemplate) {}
    place(placed: Order) {
      return this.rabbit.convertAndSend(exchange, 'placed', placed, { delay: 3 });
    }
  }
  @RabbitListener({ queues: [queue] })
  class PaymentCheck {
    @RabbitHandler() check(received: Order) {
      seen.push(received);
    }
  }
  const app = await run([Topology, Checkout, PaymentCheck]);
  await app.get(Checkout).place(order(7));
  await expect.poll(() => seen).toStrictEqual([order(7)]);
});

test("uses a lone handler's declared type when __TypeId__ is foreign or absent", async () => {
  class Listener {
    @RabbitListener({ queuesToDeclare: queue }) on(received: Order) {
      seen.push(received);
    }
  }
  const template = (await run([Listener])).get(RabbitTemplate);
  await template.send('', queue, json(order(1), { __TypeId__: 'com.example.Purchase' }));
  await template.send('', queue, json(order(2)));
  await expect.poll(() => seen).toStrictEqual([order(1), order(2)]);
});

test('chooses the most specific handler, inherited ones included, and else the default', async () => {
  class Base {
    @RabbitHandler() any(received: Order) {
      seen.push(['order', received.id]);
    }
    @RabbitHandler({ isDefault: true }) other(payload: unknown) {
      seen.push(['base', payload]);
    }
  }
  @RabbitListener({ queuesToDeclare: [queue] })
  class Middle extends Base {
    @RabbitHandler() rush(received: RushOrder) {
      seen.push(['rush', received.id]);
    }
  }
  class Leaf extends Middle {
    override other(payload: unknown) {
      seen.push(['other', payload]);
    }
  }
  const template = (await run([Leaf])).get(RabbitTemplate);
  for (const payload of [order(1), order(2, RushOrder), 'text']) await template.convertAndSend(queue, payload);
  await expect
    .poll(() => seen)
    .toEqual([
      ['order', 1],
      ['rush', 2],
      ['other', 'text'],
    ]);
});

async function expectEachKeyToReachItsHandler(listener: object) {
  const template = (await run([listener])).get(RabbitTemplate);
  const keys = ['order.paid', 'order.paid', 'order.placed', 'order.placed', 'order.paid'];
  for (const key of keys) await template.convertAndSend(exchange, key, { key });
  await expect.poll(() => seen).toEqual(keys.map((key) => [key, { key }]));
}

test('gives two handlers with different routing keys on one queue only their own messages', async () => {
  @RabbitListener({ bindings: { queue, exchange: { name: exchange, type: 'topic' }, key: 'order.*' } })
  class Listener {
    @RabbitHandler({ routingKey: '*.placed' }) placed(event: object) {
      seen.push(['order.placed', event]);
    }
    @RabbitHandler({ routingKey: '*.paid' }) paid(event: object) {
      seen.push(['order.paid', event]);
    }
  }
  await expectEachKeyToReachItsHandler(Listener);
});

test('does the same for two listeners that bind one queue with different keys', async () => {
  class Listener {
    @RabbitListener({ bindings: { queue, exchange, key: 'order.placed' } }) placed(event: object) {
      seen.push(['order.placed', event]);
    }
    @RabbitListener({ bindings: { queue, exchange, key: ['order.paid', 'order.settled'] } }) paid(event: object) {
      seen.push(['order.paid', event]);
    }
  }
  await expectEachKeyToReachItsHandler(Listener);
});

test('takes queue names and options from settings', async () => {
  const second = unique('app');
  class Listener {
    @RabbitListener({ queuesToDeclare: '${orders.all}', autoStartup: false }) never() {}
    @RabbitListener({ id: 'orders', queues: ['${orders.queue}'], concurrency: '${orders.workers:3}' })
    on(text: string) {
      seen.push(text);
    }
  }
  const app = await run([Listener], {}, { properties: { orders: { queue, all: `\${orders.queue}, ${second}` } } });
  await app.get(RabbitTemplate).convertAndSend(queue, 'hello');
  await expect.poll(() => seen).toEqual(['hello']);
  expect(app.listeners.get('orders').settings.concurrency).toBe(3);
  expect(app.listeners.get('Listener.never').queues).toEqual([queue, second]);
});

test("leaves a bean's queue and exchange as they are when an inline binding names them", async () => {
  class Listener {
    @Bean() orders(): Queue {
      return new Queue(queue, { maxLength: 5 });
    }
    @Bean() async events(): Promise<TopicExchange> {
      return new TopicExchange(exchange);
    }
    @Bean() own(): Queue {
      return new AnonymousQueue();
    }
    @RabbitListener({ bindings: { queue, exchange: { name: exchange }, key: '#' } })
    @RabbitListener({ bindings: { queue: '#{own.name}', exchange: '#{events}', key: '#' } })
    @RabbitListener({ bindings: { exchange, key: '#' } })
    on(message: Message) {
      seen.push(message.properties.consumerQueue);
    }
  }
  const app = await run([Listener]);
  await app.get(RabbitTemplate).convertAndSend(exchange, 'a.b', 'hello');
  await expect.poll(() => new Set(seen).size).toBe(3);
  expect(seen).toEqual(expect.arrayContaining([queue, app.get<Queue>('own').name]));
});

test.each(['type', 'decorator'])('fills parameters by %s', async (how) => {
  const options = { queuesToDeclare: queue, ackMode: 'manual' };
  const record = (received, tenant, headers, message, signal, ack) => {
    seen.push(received, tenant, headers.tenant, message.properties.receivedRoutingKey, signal.aborted);
    ack.ack();
  };
  class ByType {
    @RabbitListener(options)
    on(@Header('tenant') a: string, @Headers() b: object, c: Message, d: AbortSignal, e: Acknowledgment, f: Order) {
      record(f, a, b, c, d, e);
    }
  }
  class ByDecorator {
    @RabbitListener(options)
    on(@Header('tenant') a, @Headers() b, @RawMessage() c, @Signal() d, @Ack() e, @Payload(Order) f) {
      record(f, a, b, c, d, e);
    }
  }
  const app = await run([how === 'type' ? ByType : ByDecorator]);
  await app.get(RabbitTemplate).send('', queue, json(order(1), { tenant: 'north' }));
  await expect.poll(() => seen).toStrictEqual([order(1), 'north', 'north', queue, false]);
  await app.listeners.stop();
  expect(await app.get(RabbitAdmin).getQueueInfo(queue)).toMatchObject({ messageCount: 0 });
});

test("gives a message's properties by type, and one of them by Spring's header name", async () => {
  class Listener {
    @RabbitListener({ queuesToDeclare: queue })
    on(text: string, properties: MessageProperties, @Header('amqp_receivedRoutingKey') key: string) {
      seen.push(text, properties.messageId, key);
    }
  }
  await (await run([Listener])).get(RabbitTemplate).convertAndSend('', queue, 'hello', { messageId: 'm1' });
  await expect.poll(() => seen).toEqual(['hello', 'm1', queue]);
});

test('converts a header to the declared type, and parks a message whose header does not fit', async () => {
  class Listener {
    @RabbitListener({ queuesToDeclare: queue })
    on(@Header('count') count: number, @Header('tenant') tenant: string, @Header('rush') rush: boolean) {
      seen.push([count, tenant, rush]);
    }
  }
  const template = (await run([Listener])).get(RabbitTemplate);
  for (const headers of [{ count: 'many' }, { count: '5', tenant: Buffer.from('eu'), rush: 'false' }, {}])
    await template.convertAndSend('', queue, '', { headers });
  await expect
    .poll(() => seen)
    .toEqual([
      [5, 'eu', false],
      [undefined, undefined, undefined],
    ]);
  const parked = await template.receive(`${queue}.parked`, { timeout: 5000 });
  expect(Object.values(parked?.properties.headers ?? {}).join()).toContain('The header "count" is a string');
});

test('takes the flags and numbers of inline topology from settings', async () => {
  const exchange = { name: unique('app'), internal: '${internal:false}' };
  class Listener {
    @RabbitListener({
      bindings: { queue: { name: queue, ttl: '${ttl:5m}', quorum: '${quorum:false}' }, exchange, routingKey: 'k' },
    })
    on(text: string) {
      seen.push(text);
    }
  }
  const app = await run([Listener]);
  await app.connection().admin.declareQueue(new Queue(queue, { ttl: 300_000 }));
  await app.get(RabbitTemplate).convertAndSend(exchange.name, 'k', 'hello');
  await expect.poll(() => seen).toEqual(['hello']);
});

test('replies to a request, and otherwise where @SendTo says', async () => {
  const results = unique('app');
  class Listener {
    @Bean() results(): Queue {
      return new Queue(results);
    }
    @RabbitListener({ queuesToDeclare: queue })
    @SendTo('/${results}')
    double(value: number) {
      return value * 2;
    }
  }
  const template = (await run([Listener], {}, { properties: { results } })).get(RabbitTemplate);
  expect(await template.convertSendAndReceive('', queue, 2)).toBe(4);
  await template.convertAndSend(queue, 4);
  expect(await template.receiveAndConvert(results, { timeout: 15_000 })).toBe(8);
});

test('hands a batch listener arrays of its item type', async () => {
  class Listener {
    @RabbitListener({ queuesToDeclare: queue, batch: { size: 2, timeout: '20s' } })
    on(@Payload([Order]) orders: Order[]) {
      seen.push(orders);
    }
  }
  const template = (await run([Listener])).get(RabbitTemplate);
  for (const id of [1, 2]) await template.send('', queue, json(order(id)));
  await expect.poll(() => seen).toStrictEqual([[order(1), order(2)]]);
});

test('parks a payload that fails its schema, and tells subscribers', async () => {
  class Listener {
    @RabbitListener({ queuesToDeclare: queue }) on(@Payload(z.object({ id: z.number() })) payload) {
      seen.push(payload);
    }
  }
  const app = await run([Listener]);
  const parked: unknown[] = [];
  app.events.on('parked', ({ destination }) => parked.push(destination));
  for (const id of ['one', 2]) await app.get(RabbitTemplate).convertAndSend(queue, { id });
  await expect.poll(() => [seen, parked]).toEqual([[{ id: 2 }], [`${queue}.parked`]]);
});

test('stops and starts a listener by its id, also one that a bean method returns', async () => {
  class Listener {
    @RabbitListener({ id: 'worker', queuesToDeclare: queue }) on(text: string) {
      seen.push(text);
    }
  }
  class Config {
    @Bean() async worker(_template: RabbitTemplate) {
      return new Listener();
    }
    @Bean() async alias(worker: Listener) {
      return worker;
    }
  }
  const app = await run([Config]);
  await app.listeners.get('worker').stop();
  await app.get(RabbitTemplate).convertAndSend(queue, 'later');
  expect(await app.get(RabbitAdmin).getQueueInfo(queue)).toMatchObject({ messageCount: 1, consumerCount: 0 });
  await app.listeners.get('worker').start();
  await expect.poll(() => seen).toEqual(['later']);
  expect(() => app.listeners.get('wroker')).toThrow(/There are: worker\./);
});
