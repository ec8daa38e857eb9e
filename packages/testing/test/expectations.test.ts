import {
  Component,
  DirectExchange,
  ImmediateAcknowledgeAmqpError,
  Message,
  PostConstruct,
  RabbitListener,
  RabbitTemplate,
} from 'springhare';
import { expect, test } from 'vitest';
import { fail, ignore, listener, Order, rejection, start } from './support.js';

const bindings = { queue: 'unpaid', exchange: new DirectExchange('orders', { delayed: true }), key: 'placed' };
const shop = () => [listener('unpaid', (order) => order.id * 2, { bindings })];
const briefly = { timeout: 1 };

test('records what was sent and handled, as typed objects', async () => {
  const rabbit = await start(shop());
  await rabbit.template.convertAndSend('orders', 'placed', new Order(1));
  await rabbit.template.convertAndSend('unpaid', 'a note');

  expect(await rabbit.expectSent(Order)).toMatchObject({
    exchange: 'orders',
    routingKey: 'placed',
    queues: ['unpaid'],
  });
  const handled = await rabbit.expectHandled({ type: Order, where: ({ id }) => id === 1, times: 1 });
  expect(handled).toMatchObject({ queue: 'unpaid', handler: 'unpaid.handle', attempt: 1, result: 2 });
  expect(handled.payload).toStrictEqual(new Order(1));
  expect(rabbit.sent(String).map(({ payload }) => payload)).toEqual(['a note']);
  expect(rabbit.sent({ queue: 'unpaid' })).toHaveLength(2);
});

test('records what is sent and parked while the application starts', async () => {
  @Component()
  class Seeder {
    constructor(private readonly template: RabbitTemplate) {}

    @PostConstruct()
    seed() {
      return this.template.convertAndSend('orders', new Order(1));
    }
  }
  const rabbit = await start([Seeder, listener('orders', fail, { retry: { maxAttempts: 1 } })]);
  await rabbit.expectSent(Order);
  expect(await rabbit.expectParked(Order)).toMatchObject({ queue: 'orders', destination: 'orders.parked' });
});

test.for([
  ['at once', {}],
  ['without mandatory', { mandatory: false }],
])('says that a key matched no binding %s', async ([, options]) => {
  const rabbit = await start(shop());
  await rabbit.template.convertAndSend('orders', 'plcaed', new Order(1), options).catch(ignore);
  const story = 'Order { id: 1 } was sent to "orders" with key "plcaed", which matched no binding';
  await expect(rabbit.expectHandled({ type: Order, ...briefly })).rejects.toThrow(story);
  await expect(rabbit.expectSent({ type: Order, ...briefly })).rejects.toThrow(story);
});

test.for([true, false])(
  'fails a test whose delayed message went nowhere (delayed type: %s)',
  async (delayedExchange) => {
    const rabbit = await start(shop(), { broker: { delayedExchange } });
    await rabbit.template.convertAndSend('orders', 'plcaed', new Order(1), { delay: 7 * 86_400_000 });
    await rabbit.clock.advance(7 * 86_400_000 - 1);
    expect(rabbit.parked()).toEqual([]);
    await rabbit.clock.advance(1);
    const story = 'Order { id: 1 } was sent to "orders" with key "plcaed", which matched no binding';
    await expect(rabbit.expectSent({ type: Order, ...briefly })).rejects.toThrow(story);
    await expect(rabbit.close()).rejects.toMatchObject({ code: 'UNEXPECTED_FAILURE', cause: { code: 'UNROUTABLE' } });
  },
);

test('says that a message is still waiting for the clock', async () => {
  const rabbit = await start(shop());
  await rabbit.template.convertAndSend('orders', 'placed', new Order(1), { delay: 5000 });
  expect(await rabbit.expectSent(Order)).toMatchObject({ state: 'delayed', delay: 5000 });
  await expect(rabbit.expectHandled(briefly)).rejects.toThrow('waits for its delay of 5000 ms: advance the clock');
});

test('a send in a transaction counts only once it is committed', async () => {
  const rabbit = await start(shop());
  const place = (id) => rabbit.template.convertAndSend('orders', 'placed', new Order(id));
  await expect(rabbit.template.transaction(() => place(1).then(fail))).rejects.toThrow('out of stock');
  await expect(rabbit.expectSent(briefly)).rejects.toThrow('in a transaction that was rolled back');
  await rabbit.template.transaction(() => place(2));
  expect(await rabbit.expectSent({ times: 1 })).toMatchObject({ payload: { id: 2 }, queues: ['unpaid'] });
});

test('counts exactly, including what is still on its way', async () => {
  const rabbit = await start(shop());
  for (const id of [1, 2]) void rabbit.template.convertAndSend('unpaid', new Order(id));
  await expect(rabbit.expectHandled({ times: 0 })).rejects.toThrow('be handled 0 times, and that happened 2 times');
  await expect(rabbit.expectHandled({ type: Order, times: 1 })).rejects.toThrow('Expected Order to be handled once');
});

test('refuses a misspelt criterion, which would match everything', async () => {
  const rabbit = await start([]);
  expect(() => rabbit.sent({ routingkey: 'placed' } as never)).toThrow('routingKey');
  await expect(rabbit.expectHandled('orders' as never)).rejects.toThrow('Name a payload class');
});

test("a failure that the test did not expect fails it, with the handler's stack", async () => {
  const rabbit = await start([listener('orders', fail)]);
  void rabbit.template.convertAndSend('orders', new Order(1));
  const error = await rejection(rabbit.close());
  expect(error.code).toBe('UNEXPECTED_FAILURE');
  expect(error.message).toContain('orders.handle failed attempt 1 on Order { id: 1 } from "orders": out of stock');
  expect(error.stack).toMatch(/\n +at fail .*support\.ts/);
  expect(error.cause.message).toBe('out of stock');
  expect(rabbit.app.health().state).toBe('stopped');
});

test('a message that is parked unread fails the test too', async () => {
  const rabbit = await start(shop());
  await rabbit.template.send('', 'unpaid', new Message(Buffer.from('{'), { contentType: 'application/json' }));
  await expect(rabbit.close()).rejects.toThrow('a message of 1 bytes from "unpaid" was parked in "unpaid.parked"');
});

test('an expectation covers the failures that it matches, and no others', async () => {
  @Component()
  class Picky {
    @RabbitListener({ queuesToDeclare: 'orders', retry: { initialInterval: 0 } })
    handle({ id }: Order) {
      throw id === 4 ? new ImmediateAcknowledgeAmqpError() : new (id === 1 ? RangeError : Error)(`no order ${id}`);
    }
  }
  const rabbit = await start([Picky]);
  for (const id of [1, 2, 3, 4]) await rabbit.template.convertAndSend('orders', new Order(id));
  await rabbit.expectFailure(RangeError);
  await rabbit.expectParked({ type: Order, where: ({ id }) => id === 2 });
  const { message } = await rejection(rabbit.close());
  expect(message.match(/id: \d/g)).toEqual(['id: 3', 'id: 3', 'id: 3']);
});
