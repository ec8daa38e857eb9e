import { IsInt } from 'class-validator';
import {
  BatchingRabbitTemplate,
  contract,
  DirectExchange,
  Exclude,
  Expose,
  FanoutExchange,
  HeadersExchange,
  Queue,
  RabbitHandler,
  RabbitListener,
  Type,
} from 'springhare';
import * as v from 'valibot';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { unique } from '../../support/target.js';
import { foreignChannel, gate, range } from '../client/setup.js';
import { useApplications } from './support.js';

const { run, target } = useApplications();

const Id = z.object({ id: z.number() });
const define = (options = {}): any =>
  contract({ name: unique('Placed'), exchange: unique('x'), routingKey: 'order.placed', payload: Id, ...options });

/** Runs a listener whose methods, named by the keys of `handlers`, record what they get. No types are emitted for them. */
async function listen(handlers, options = {}, answer = (_payload): unknown => undefined) {
  const queue = unique('q');
  const got: [string, any][] = [];
  class Listener {}
  for (const [name, given] of Object.entries<any>(handlers)) {
    Listener.prototype[name] = (payload) => {
      got.push([name, payload]);
      return answer(payload);
    };
    RabbitHandler(given)(Listener.prototype, name, { value: Listener.prototype[name] });
  }
  RabbitListener({ queuesToDeclare: queue, ...options })(Listener);
  const app = await run([Listener]);
  const { template: rabbit, admin, events } = app.connection();
  const parked: any[] = [];
  events.on('parked', ({ error }) => parked.push(error));
  const settles = (count) => expect.poll(() => got.length + parked.length).toBe(count);
  return { app, rabbit, admin, queue, got, parked, settles };
}

describe('publishing', () => {
  test("the schema's input travels, and the handler gets its output", async () => {
    const Placed = define({
      payload: z.object({
        at: z.date(),
        cents: z.number().transform((euros) => euros * 100),
        plan: z.string().default('free'),
      }),
    });
    const { rabbit, got, settles } = await listen({ placed: Placed });
    await rabbit.publish(Placed, { at: new Date(5), cents: 2 }, { delay: 1 });
    await settles(1);
    expect(got).toEqual([['placed', { at: new Date(5), cents: 200, plan: 'free' }]]);
  });

  test("a plain object is written and checked by the contract's class", async () => {
    class Order {
      @IsInt() id!: number;
      @Expose({ name: 'placed_at' }) @Type(() => Date) at!: Date;
      @Exclude() secret?: string;
    }
    const Placed = define({ payload: Order });
    const { rabbit, admin, got, settles } = await listen({ placed: Placed });
    const spy = await admin.declareQueue(new Queue(unique('spy')));
    await (await foreignChannel(target.url)).bindQueue(spy, Placed.exchange, '#');
    await expect(rabbit.publish(Placed, { id: 1.5, at: new Date(0) })).rejects.toMatchObject({
      code: 'VALIDATION_FAILED',
      message: expect.stringMatching(`^${Placed.name}: .*id must be an integer`),
    });
    await rabbit.publish(Placed, { id: 1, at: new Date(0), secret: 'x' });
    await settles(1);
    expect(got[0][1]).toBeInstanceOf(Order);
    const { body, properties } = (await rabbit.receive(spy, { timeout: 5000 }))!;
    expect(JSON.parse(String(body))).toEqual({ id: 1, placed_at: '1970-01-01T00:00:00.000Z' });
    expect(properties.headers).toEqual({ __TypeId__: Placed.name, 'x-contract-version': 1 });
  });

  test('text, lists and bytes are payloads too', async () => {
    class Line {
      sku!: string;
    }
    const values = {
      text: [z.string(), 'a'],
      numbers: [v.array(v.number()), [1]],
      lines: [[Line], [{ sku: 'a' }]],
      bytes: [Buffer, Buffer.from('a')],
      set: [z.set(z.number()), new Set([1])],
    };
    const contracts = Object.fromEntries(
      Object.entries(values).map(([name, [payload]]) => [name, define({ payload })]),
    );
    const { rabbit, got, settles } = await listen(contracts);
    for (const [name, [, value]] of Object.entries(values)) await rabbit.publish(contracts[name], value);
    await settles(5);
    expect(got).toEqual(Object.entries(values).map(([name, [, value]]) => [name, value]));
    expect(got[2][1][0]).toBeInstanceOf(Line);
  });

  test('a promise, or what is no contract, is refused with the cure', async () => {
    const { template } = (await run([])).connection();
    await expect(template.publish(define(), Promise.resolve({ id: 1 }))).rejects.toThrow('await it first');
    await expect(template.convertAndSend('q', Promise.resolve(1))).rejects.toThrow('await it first');
    await expect(template.convertAndSend('q', { order: Promise.resolve(1) })).rejects.toThrow(
      /payload\.order .*Await it first/,
    );
    await expect(template.publish('orders' as any, {})).rejects.toThrow('use convertAndSend');
    await expect(template.request(define(), { id: 1 })).rejects.toThrow('has no reply');
  });

  test('a sender that starts first declares the exchange, but takes one that exists as it is', async () => {
    const { template, admin } = (await run([])).connection();
    const Fresh = define();
    await expect(template.publish(Fresh, { id: 1 })).rejects.toMatchObject({ code: 'UNROUTABLE' });
    await admin.deleteExchange(Fresh.exchange);
    await template.publish(Fresh, { id: 1 }, { mandatory: false });
    const channel = await foreignChannel(target.url);
    await channel.assertExchange(Fresh.exchange, 'topic');

    const Owned = define();
    await channel.assertExchange(Owned.exchange, 'direct');
    await template.publish(Owned, { id: 1 }, { mandatory: false });

    const undeclaring = (await run([], { declare: false })).connection().template;
    await expect(undeclaring.publish(define(), { id: 1 })).rejects.toMatchObject({ code: 'NOT_FOUND' });
  });
});

describe('with async validation', () => {
  const slow = (passed: Promise<void>) =>
    define({ payload: Id.refine(({ id }) => (id === 0 ? passed.then(() => true) : Promise.resolve(id !== 2))) });

  test('sends keep their order, and one that fails or is changed later affects no other', async () => {
    const { open, passed } = gate();
    const Placed = slow(passed);
    const { rabbit, got, settles } = await listen({ placed: Placed });
    const order = { id: 0 };
    const sends = range(4).map((id) => rabbit.publish(Placed, Object.assign(order, { id })));
    sends.push(rabbit.convertAndSend(Placed.exchange, Placed.routingKey, { id: 4 }));
    await expect(sends.splice(2, 1)[0]).rejects.toMatchObject({ code: 'VALIDATION_FAILED' });
    open();
    await Promise.all(sends);
    await settles(4);
    expect(got.map(([, { id }]) => id)).toEqual([0, 1, 3, 4]);
  });

  test('a validation that never ends fails its send, at its signal or after sendTimeout', async () => {
    const Placed = slow(gate().passed);
    const { template } = (await run([], { sendTimeout: 200 })).connection();
    const controller = new AbortController();
    const { signal } = controller;
    const aborted = template.publish(Placed, { id: 0 }, { signal });
    controller.abort();
    await expect(aborted).rejects.toMatchObject({ code: 'ABORTED' });
    await expect(template.publish(Placed, { id: 0 }, { signal })).rejects.toMatchObject({ code: 'ABORTED' });
    await expect(template.publish(Placed, { id: 0 })).rejects.toMatchObject({ code: 'SEND_TIMEOUT' });
  });

  test('a transaction takes in a publish that nobody awaits', async () => {
    const Placed = slow(Promise.resolve());
    const { rabbit, got, settles } = await listen({ placed: Placed });
    const undone = rabbit.transaction(async () => {
      await rabbit.publish(Placed, { id: 1 });
      void rabbit.publish(Placed, { id: 3 });
      throw new Error('undo');
    });
    await expect(undone).rejects.toThrow('undo');
    await rabbit.transaction(() => void rabbit.publish(Placed, { id: 4 }));
    await settles(1);
    expect(got).toEqual([['placed', { id: 4 }]]);
  });

  test('the batching template packs them, and flush and close send them, after the interceptors', async () => {
    const Placed = slow(Promise.resolve());
    const { got, settles } = await listen({ placed: Placed });
    const seen: unknown[] = [];
    const aroundSend = ({ message }, next) => {
      seen.push(message.properties.headers.__TypeId__);
      return next();
    };
    const app = await run([], { batching: { timeout: 3_600_000 }, interceptors: [{ aroundSend }] });
    const batching = app.get(BatchingRabbitTemplate);
    const sends = [0, 1].map((id) => batching.publish(Placed, { id }));
    await batching.flush();
    await settles(2);
    sends.push(batching.publish(Placed, { id: 3 }));
    await app.close();
    await Promise.all(sends);
    await settles(3);
    expect(got.map(([, { id }]) => id)).toEqual([0, 1, 3]);
    expect(seen).toEqual(Array(3).fill(Placed.name));
  });
});

describe('choosing the handler', () => {
  class Order {
    id = 0;
  }
  class Refund {
    id = 0;
  }

  test('contracts that share a key or a class are told apart by name, beside class handlers', async () => {
    const exchange = unique('x');
    const placed = define({ exchange, payload: Order });
    const sameClass = define({ exchange, payload: Order, routingKey: 'order.paid' });
    const sameKey = define({ exchange });
    const { rabbit, queue, got, settles } = await listen({
      placed,
      sameClass,
      sameKey,
      refund: Refund,
      rest: { isDefault: true },
    });
    for (const each of [placed, sameClass, sameKey]) await rabbit.publish(each, { id: 1 });
    await rabbit.convertAndSend(exchange, 'order.placed', new Order());
    await rabbit.convertAndSend(exchange, 'order.paid', { id: 1 });
    await rabbit.convertAndSend(exchange, 'order.placed', new Refund());
    await rabbit.convertAndSend(exchange, 'order.placed', { id: 1 });
    await rabbit.convertAndSend(queue, new Order());
    await settles(8);
    expect(got.map(([name]) => name)).toEqual([
      'placed',
      'sameClass',
      'sameKey',
      'placed',
      'sameClass',
      'refund',
      'rest',
      'rest',
    ]);
  });

  test("Spring's messages go by the routing key, and another contract's never reach a lone handler", async () => {
    const Placed = define();
    const { exchange } = Placed;
    const queue = unique('q');
    const options = { queuesToDeclare: queue, bindings: { queue, exchange, key: 'order.#' } };
    const { rabbit, got, parked, settles } = await listen({ placed: Placed }, options);
    const channel = await foreignChannel(target.url);
    const send = (id, key, headers, to = exchange) =>
      channel.publish(to, key, Buffer.from(JSON.stringify({ id })), { contentType: 'application/json', headers });
    send(1, 'order.placed', { __TypeId__: 'com.example.OrderPlaced' });
    send(2, 'order.placed', {});
    send(3, 'order.placed', { __TypeId__: 'com.example.OrderPlaced', 'x-contract-version': '1' });
    send(4, queue, {}, '');
    send(5, 'order.cancelled', { __TypeId__: 'com.example.OrderCancelled' });
    send(6, 'order.placed', { __TypeId__: 'OnlyKnownElsewhere', 'x-contract-version': 1 });
    send(7, 'order.placed', { __TypeId__: define().name });
    await rabbit.publish(define({ exchange }), { id: 8 });
    await settles(8);
    expect(got.map(([, { id }]) => id)).toEqual([1, 2, 3, 4]);
    expect(parked.map(({ code }) => code)).toEqual(Array(4).fill('NO_HANDLER'));
  });

  test("a class handler gets a contract's message only if the class is its own", async () => {
    const queue = unique('q');
    const { rabbit, got, parked, settles } = await listen({ order: Order }, { queuesToDeclare: queue });
    for (const payload of [Refund, Order])
      await rabbit.publish(define({ exchange: '', routingKey: queue, payload }), { id: 1 });
    await settles(2);
    expect(got[0][1]).toBeInstanceOf(Order);
    expect(parked).toMatchObject([{ code: 'NO_HANDLER' }]);
  });

  test('a batch is shared out by contract, and an invalid item is parked alone', async () => {
    const [placed, paid] = [define(), define()];
    const { rabbit, got, parked, settles } = await listen({ placed, paid }, { batch: { size: 4, timeout: 60_000 } });
    await rabbit.publish(placed, { id: 1 });
    await rabbit.publish(paid, { id: 2 });
    await rabbit.convertAndSend(placed.exchange, placed.routingKey, { id: 'x' });
    await rabbit.publish(placed, { id: 3 });
    await settles(3);
    expect(got).toEqual([
      ['placed', [{ id: 1 }, { id: 3 }]],
      ['paid', [{ id: 2 }]],
    ]);
    expect(parked).toMatchObject([{ code: 'VALIDATION_FAILED' }]);
  });

  test('a message found by its key is found again after a retry through the broker', async () => {
    const [placed, paid] = [define(), define({ routingKey: 'order.paid' })];
    let calls = 0;
    const failOnce = () => (++calls === 1 ? Promise.reject(new Error('once')) : undefined);
    const { rabbit, got, settles } = await listen({ placed, paid }, { retry: { blocking: false } }, failOnce);
    await rabbit.convertAndSend(paid.exchange, 'order.paid', { id: 1 });
    await settles(2);
    expect(got.map(([name]) => name)).toEqual(['paid', 'paid']);
  });

  test('methods that listen on one queue get their own contracts, on any kind of exchange', async () => {
    const queue = unique('q');
    const exchange = new HeadersExchange(unique('x'));
    const contracts = [exchange, exchange, new FanoutExchange(unique('x')), new DirectExchange(unique('x'))].map(
      (each) => define({ exchange: each }),
    );
    const got: number[][] = [];
    class Listener {
      @RabbitListener({ queuesToDeclare: queue }) @RabbitHandler(contracts[0]) a({ id }) {
        got.push([0, id]);
      }
      @RabbitListener({ queuesToDeclare: queue }) @RabbitHandler(contracts[1]) b({ id }) {
        got.push([1, id]);
      }
      @RabbitListener({ queuesToDeclare: queue }) @RabbitHandler(contracts[2]) c({ id }) {
        got.push([2, id]);
      }
      @RabbitListener({ queuesToDeclare: queue }) @RabbitHandler(contracts[3]) d({ id }) {
        got.push([3, id]);
      }
    }
    const { template } = (await run([Listener])).connection();
    for (const [id, each] of contracts.entries()) await template.publish(each, { id });
    await expect(template.publish(define({ exchange }), { id: 9 })).rejects.toMatchObject({ code: 'UNROUTABLE' });
    await expect.poll(() => got).toEqual(range(4).map((id) => [id, id]));
  });

  test('wiring mistakes stop the start', async () => {
    const Placed = define();
    await expect(listen({ a: Placed, b: Placed })).rejects.toThrow(`both take ${Placed.name}`);
    await expect(listen({ a: { contract: Placed, routingKey: 'a' } })).rejects.toThrow(
      'takes no type, schema, routingKey',
    );
    await expect(listen({ a: { contract: undefined } })).rejects.toThrow('circular import');
    await expect(listen({ a: Placed }, { queuesToDeclare: ['a', 'b'] })).rejects.toThrow('bind: false');
    await expect(listen({ a: define({ exchange: '' }) })).rejects.toThrow('Listen on that queue');
  });
});

describe('versions', () => {
  test('an older message is upgraded, and a newer one is parked with both versions', async () => {
    class Order {
      id!: number;
      @Type(() => Date) at!: Date;
    }
    const route = { name: unique('Placed'), exchange: unique('x') };
    const upgrade = async (old, version) => ({ id: version === 1 ? old.number : old.id, at: old.at ?? new Date(0) });
    const { rabbit, got, parked, settles } = await listen({
      placed: define({ ...route, payload: Order, version: 3, upgrade }),
    });
    await rabbit.convertAndSend(route.exchange, 'order.placed', { number: 1 });
    await rabbit.publish(define({ ...route, version: 2 }), { id: 2 });
    await rabbit.publish(define({ ...route, version: 4 }), { id: 3 });
    await rabbit.convertAndSend(route.exchange, 'order.placed', { number: 4, at: 'soon' });
    await rabbit.convertAndSend(route.exchange, 'order.placed', {}, { headers: { 'x-contract-version': 'new' } });
    await settles(5);
    expect(got.map(([, order]) => order)).toStrictEqual(
      [1, 2].map((id) => Object.assign(new Order(), { id, at: new Date(0) })),
    );
    expect(parked.map(({ message }) => message)).toEqual([
      expect.stringContaining(`version 4 of ${route.name}, and this application has version 3`),
      expect.stringMatching(/Version 1 .* could not be upgraded to 3: .*payload\.at/),
      expect.stringContaining('x-contract-version must be a whole number'),
    ]);
  });

  test('without an upgrade, an older message is parked', async () => {
    const Placed = define({ version: 2 });
    const { rabbit, parked, settles } = await listen({ placed: Placed });
    await rabbit.convertAndSend(Placed.exchange, 'order.placed', { id: 1 });
    await settles(1);
    expect(parked).toMatchObject([{ code: 'UNSUPPORTED_VERSION', message: expect.stringContaining('an upgrade') }]);
  });
});

describe('requests', () => {
  test('a reply is checked on both sides, and transformed once', async () => {
    const Quote = define({ reply: z.object({ cents: z.number().transform((euros) => euros * 100) }) });
    const { rabbit } = await listen({ quote: Quote }, {}, ({ id }) => [{ cents: 2 }, { cents: 'two' }, undefined][id]);
    expect(await rabbit.request(Quote, { id: 0 })).toEqual({ cents: 200 });
    for (const id of [1, 2])
      await expect(rabbit.request(Quote, { id })).rejects.toMatchObject({
        code: 'REMOTE_ERROR',
        remoteCode: 'VALIDATION_FAILED',
      });
    await expect(rabbit.request(Quote, { id: 'x' })).rejects.toMatchObject({ code: 'VALIDATION_FAILED' });
    const Stricter = define({ name: Quote.name, exchange: Quote.exchange, reply: z.object({ currency: z.string() }) });
    await expect(rabbit.request(Stricter, { id: 0 })).rejects.toThrow(/^The reply to .*currency/);
  });

  test('a reply may be a class, text or nothing', async () => {
    class Price {
      cents!: number;
    }
    const contracts = [Price, z.string(), z.void(), z.string().nullable()].map((reply) => define({ reply }));
    const answers = [{ cents: 1 }, 'text', undefined, null];
    const { rabbit } = await listen(
      Object.fromEntries(contracts.map((each, id) => [`m${id}`, each])),
      {},
      ({ id }) => answers[id],
    );
    const replies = await Promise.all(contracts.map((each, id) => rabbit.request(each, { id })));
    expect(replies).toEqual(answers);
    expect(replies[0]).toBeInstanceOf(Price);
  });
});

test("leaves another exchange's message with the same key to the handler that is there for it", async () => {
  const [Placed, users] = [define(), unique('users')];
  const { got, rabbit } = await listen(
    { order: Placed, user: { routingKey: 'order.placed', type: Object } },
    { queuesToDeclare: undefined, bindings: { queue: unique('q'), exchange: users, key: 'order.placed' } },
  );
  await rabbit.convertAndSend(users, 'order.placed', { id: 1 });
  await rabbit.convertAndSend(Placed.exchangeName, 'order.placed', { id: 2 });
  await expect.poll(() => got.map(([name, { id }]) => `${name} ${id}`)).toEqual(['user 1', 'order 2']);
});

test('a request does not pass a publish that is still being validated', async () => {
  const Slow = define({ payload: Id.refine(async () => true) });
  const { got, rabbit, queue } = await listen({ any: Slow });
  await Promise.all([rabbit.publish(Slow, { id: 1 }), rabbit.convertSendAndReceive(queue, { id: 2 })]);
  expect(got.map(([, { id }]) => id)).toEqual([1, 2]);
});
