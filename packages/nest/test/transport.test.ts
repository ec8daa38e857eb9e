import { Controller, UseFilters } from '@nestjs/common';
import { ClientProxyFactory, Ctx, Payload, RmqRecordBuilder, RpcException, Transport } from '@nestjs/microservices';
import { lastValueFrom, throwError } from 'rxjs';
import { contract, Header, Message, Queue, RabbitAdmin, RabbitHandler, RabbitListener } from 'springhare';
import { expect, onTestFinished, test } from 'vitest';
import { Order, start } from './support.js';

async function serve(type, options = {}) {
  const rabbit = await start({ controllers: [type].flat() });
  const client = ClientProxyFactory.create({
    transport: Transport.RMQ,
    options: { urls: [rabbit.url], queue: 'shop', ...options },
  });
  onTestFinished(() => client.close());
  const ask = (pattern, data) => lastValueFrom(client.send(pattern, data));
  return { rabbit, ask, emit: (pattern, data) => lastValueFrom(client.emit(pattern, data)) };
}

@Controller()
@RabbitListener({ queuesToDeclare: 'shop' })
class Shop {
  placed = [];

  @RabbitHandler({ pattern: 'order.placed' }) place(order: Order, @Header('by') by: string) {
    this.placed.push([order, by]);
  }
  @RabbitHandler({ pattern: { cmd: 'sum', role: 'math' } }) sum(@Payload() numbers: number[]) {
    return numbers.reduce((a, b) => a + b);
  }
  @RabbitHandler({ pattern: 'echo.*' }) echo(value: unknown) {
    return value;
  }
  @RabbitHandler({ pattern: 7 }) nothing(_text: string) {}
  @RabbitHandler({ pattern: 'fail' }) fail(error: unknown) {
    if (error === 'object') throw { detail: 'private' };
    throw error === 'plain' ? new Error('out of stock') : new RpcException(error === 'bigint' ? { id: 1n } : error);
  }
  @UseFilters({ catch: (exception) => throwError(() => exception.getError()) })
  @RabbitHandler({ pattern: 'filtered' })
  filtered(error: unknown) {
    throw new RpcException(error);
  }
}

test("listeners take the events of Nest's ClientProxy, and park one as it came", async () => {
  const { rabbit, emit } = await serve(Shop);
  await emit('order.placed', new RmqRecordBuilder({ id: 1 }).setOptions({ headers: { by: 'Ada' } }).build());
  await rabbit.expectHandled();
  expect(rabbit.get(Shop).placed).toStrictEqual([[new Order(1), 'Ada']]);

  await emit('order.unknown', { id: 2 });
  await rabbit.expectParked({ error: /no handler.*"order.unknown"/ });
  const [{ message }] = await rabbit.get(RabbitAdmin).listParked('shop');
  expect(JSON.parse(message.body)).toEqual({ pattern: 'order.unknown', data: { id: 2 } });
});

test.each([{}, { replyQueue: 'answers' }])('listeners answer its requests, with %o', async (options) => {
  const { rabbit, ask } = await serve(Shop, options);
  if (options.replyQueue) await rabbit.get(RabbitAdmin).declare(new Queue('answers'));
  rabbit.allowFailures();
  expect(await ask({ role: 'math', cmd: 'sum' }, [1, 2, 3])).toBe(6);
  for (const value of ['', 'text "quoted"', '{"json":1}', 0, false, [], { err: 'not one', response: 1, data: '}' }])
    expect(await ask('echo.it', value)).toEqual(value);
  expect(await ask(7, 'anything')).toBeNull();
  await expect(ask('fail', 'plain')).rejects.toEqual({ status: 'error', message: 'Internal server error' });
  await expect(ask('fail', 'object')).rejects.toEqual({ status: 'error', message: 'Internal server error' });
  await expect(ask('fail', 'said')).rejects.toEqual({ status: 'error', message: 'said' });
  await expect(ask('fail', { code: 404 })).rejects.toEqual({ code: 404 });
  await expect(ask('fail', 'bigint')).rejects.toEqual({ status: 'error', message: 'Internal server error' });
  await expect(ask('filtered', { code: 409 })).rejects.toEqual({ code: 409 });
  await expect(ask('unknown', 1)).rejects.toMatchObject({ message: expect.stringContaining('no handler') });
});

test('controllers share one queue by their patterns, and two for one pattern are refused', async () => {
  const controller = (pattern) => {
    @Controller()
    @RabbitListener({ queuesToDeclare: 'shop' })
    class Answering {
      @RabbitHandler({ pattern }) answer(_value: number) {
        return pattern;
      }
    }
    return Answering;
  };
  const { ask } = await serve([controller('cats'), controller('dogs')]);
  for (const pattern of ['cats', 'cats', 'dogs', 'dogs']) expect(await ask(pattern, 1)).toBe(pattern);
  await expect(serve([controller('cats'), controller('cats')])).rejects.toThrow(/would take the same messages/);
});

test('a contract takes the pattern that is its key, through retries and with orderBy, and no other', async () => {
  const Placed = contract({ name: 'Placed', exchange: 'orders', routingKey: 'placed', payload: Order });
  const calls = [];
  @Controller()
  @RabbitListener({ queuesToDeclare: 'shop', envelope: 'nest', orderBy: (order) => order.id })
  class Billing {
    @RabbitHandler(Placed) bill(order: Order) {
      if (calls.push(order.id) === 1) throw new Error('not yet');
    }
  }
  const { rabbit, emit } = await serve(Billing);
  rabbit.allowFailures();
  await emit('placed', { id: 1 });
  await emit('cancelled', { id: 2 });
  await rabbit.template.publish(Placed, new Order(3));
  await rabbit.clock.advance(1000);
  expect(calls).toEqual([1, 3, 1]);
  expect(rabbit.parked()).toHaveLength(1);
});

test('the digits in an envelope are kept, and a payload that only looks like one is left whole', async () => {
  const seen = [];
  @Controller()
  class Raw {
    @RabbitListener({ queuesToDeclare: 'shop', envelope: 'nest' }) take(message: Message) {
      seen.push(String(message.body));
    }
  }
  const rabbit = await start({ controllers: [Raw] });
  const others = ['{"pattern":"stripes","data":1,"colour":"red"}', '{"data":1}', '{"pattern":"a","data":[1}', 'text'];
  for (const body of [' { "data" : {"id":9007199254740993} , "pattern":"a" }\n', ...others])
    await rabbit.template.send('', 'shop', new Message(Buffer.from(body)));
  await rabbit.idle();
  expect(seen).toEqual(['{"id":9007199254740993}', ...others]);
});

test('@Ctx is refused with the cure', async () => {
  @Controller()
  class Old {
    @RabbitListener({ queuesToDeclare: 'shop' }) take(@Payload() _order: Order, @Ctx() _context) {}
  }
  await expect(start({ controllers: [Old] })).rejects.toThrow(/parameter 2, has a decorator of Nest's.*@RawMessage/);
});
