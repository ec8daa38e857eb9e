import {
  BadRequestException,
  Body,
  Catch,
  Controller,
  createParamDecorator,
  Inject,
  Injectable,
  ParseIntPipe,
  Scope,
  SetMetadata,
  UnauthorizedException,
  UseFilters,
  UseGuards,
  UseInterceptors,
  UsePipes,
} from '@nestjs/common';
import { APP_FILTER, APP_GUARD, APP_INTERCEPTOR, APP_PIPE, REQUEST, Reflector } from '@nestjs/core';
import { defer, map, of, throwError } from 'rxjs';
import { Header, ImmediateAcknowledgeAmqpError, Message, RabbitHandler, RabbitListener } from 'springhare';
import { describe, expect, test, vi } from 'vitest';
import { ask, fail, listener, Order, QUEUE, send, start } from './support.js';

test("global, class and method enhancers run in Nest's order", async () => {
  const log = [];
  const guard = (name) => ({ canActivate: async () => log.push(`guard ${name}`) > 0 });
  const pipe = (name) => ({
    transform: (value, { type, metatype }) => log.push(`pipe ${name} ${type} ${metatype.name}`) && value,
  });
  const interceptor = (name) => ({
    intercept: (_, next) => log.push(`enter ${name}`) && next.handle().pipe(map((result) => `${result} ${name}`)),
  });
  @Controller()
  @UseGuards(guard('class'))
  @UseInterceptors(interceptor('class'))
  class Listener {
    @RabbitListener(QUEUE)
    @UseGuards(guard('method'))
    @UsePipes(pipe('method'))
    take(order: Order, @Header('note') note: string) {
      return `${order.id} ${note}`;
    }
  }
  const providers = [
    { provide: APP_GUARD, useValue: guard('global') },
    { provide: APP_PIPE, useValue: pipe('global') },
    { provide: APP_INTERCEPTOR, useValue: interceptor('global') },
  ];
  const rabbit = await start({ controllers: [Listener], providers });
  expect(await ask(rabbit, new Order(1), { headers: { note: 'rush' } })).toBe('1 rush class global');
  expect(log).toEqual([
    ...['guard global', 'guard class', 'guard method', 'enter global', 'enter class'],
    ...['pipe global body Order', 'pipe method body Order'],
  ]);
});

describe('a guard', () => {
  test('sees the message and the handler, and its refusal parks the message at once', async () => {
    @Injectable()
    class Roles {
      constructor(private readonly reflector: Reflector) {}
      canActivate(context) {
        const rpc = context.switchToRpc();
        expect([context.getType(), context.getClass().name]).toEqual(['rpc', 'Listener']);
        expect([rpc.getData(), rpc.getContext()]).toEqual([expect.any(Order), expect.any(Message)]);
        return of(rpc.getContext().properties.getHeader('role') === this.reflector.get('role', context.getHandler()));
      }
    }
    const handle = vi.fn();
    const rabbit = await start([listener(handle, [UseGuards(Roles), SetMetadata('role', 'clerk')])]);
    await send(rabbit, new Order(1), { headers: { role: 'guest' } });
    await send(rabbit, new Order(2), { headers: { role: 'clerk' } });
    await rabbit.expectParked({ error: 'Roles refused the message: Forbidden resource' });
    await rabbit.idle();
    expect(handle.mock.calls.map(([order]) => order.id)).toEqual([2]);
    expect(rabbit.failures()).toHaveLength(1);
  });

  test('refuses by throwing a 4xx, and is tried again when it breaks', async () => {
    const canActivate = vi
      .fn()
      .mockRejectedValueOnce(new Error('no database'))
      .mockRejectedValue(new UnauthorizedException());
    const rabbit = await start([listener(fail, [UseGuards({ canActivate })], { retry: { maxAttempts: 9 } })]);
    await send(rabbit);
    await rabbit.clock.advance(60_000);
    await rabbit.expectParked({ error: /refused the message: Unauthorized/ });
    expect(canActivate).toHaveBeenCalledTimes(2);
  });

  test('gets the payload though the handler takes none, and the message where it takes that', async () => {
    const seen = [];
    const Tenant = createParamDecorator(() => 'acme');
    @UseGuards({ canActivate: (context) => seen.push(context.switchToRpc().getData()) > 0 })
    @Injectable()
    class Listener {
      @RabbitListener(QUEUE) @RabbitHandler(Order) take() {}
      @RabbitListener({ queuesToDeclare: 'raw' }) raw(@Tenant() _tenant: string, _message: Message) {}
    }
    const rabbit = await start([Listener]);
    await send(rabbit);
    await rabbit.idle();
    await rabbit.template.send('', 'raw', new Message(Buffer.from('{bad'), { contentType: 'application/json' }));
    await rabbit.idle();
    expect(seen).toEqual([expect.any(Order), expect.any(Message)]);
  });

  test('parks only the refused message of a batch', async () => {
    const taken = [];
    @Injectable()
    class Listener {
      @UseGuards({
        canActivate: (context) =>
          context
            .switchToRpc()
            .getData()
            .every(({ id }) => id !== 2),
      })
      @RabbitListener({ ...QUEUE, batch: { size: 3 } })
      take(orders: Order[]) {
        taken.push(...orders.map(({ id }) => id));
      }
    }
    const rabbit = await start([Listener]);
    await Promise.all([1, 2, 3].map((id) => send(rabbit, new Order(id))));
    await rabbit.expectParked({ times: 1 });
    rabbit.allowFailures();
    await expect.poll(() => taken).toEqual([1, 3]);
  });

  test('stays on a handler that a subclass overrides', async () => {
    const Base = listener(fail, [UseGuards({ canActivate: () => false })]);
    class Derived extends Base {
      @SetMetadata('span', 1) take() {}
    }
    const rabbit = await start([Derived]);
    await send(rabbit);
    await rabbit.expectParked({ error: /refused/ });
  });
});

test("pipes and Nest's parameter decorators fill parameters, and a pipe's refusal parks at once", async () => {
  const Tenant = createParamDecorator((name, context) => context.switchToRpc().getContext().properties.getHeader(name));
  @Injectable()
  class Listener {
    @RabbitListener(QUEUE) take(@Tenant('tenant') tenant: string, @Body('id', ParseIntPipe) id: number) {
      return [tenant, id];
    }
  }
  const rabbit = await start([Listener]);
  expect(await ask(rabbit, { id: '7' }, { headers: { tenant: 'acme' } })).toEqual(['acme', 7]);
  await send(rabbit, { id: 'seven' });
  await rabbit.expectParked({ error: /ParseIntPipe refused the message: Validation failed/ });
});

test('a handler that throws a 4xx is tried again like any other', async () => {
  const handle = vi.fn().mockRejectedValueOnce(new BadRequestException());
  const rabbit = await start([listener(handle, [UseGuards({ canActivate: () => true })])]);
  rabbit.allowFailures();
  await send(rabbit);
  await rabbit.clock.advance(1000);
  expect(handle).toHaveBeenCalledTimes(2);
});

test('an observable that a handler returns is run, and its last value is the reply', async () => {
  const rabbit = await start([listener(async ({ id }) => defer(() => (id === 1 ? of('first', 'last') : fail())))]);
  rabbit.allowFailures();
  expect(await ask(rabbit)).toBe('last');
  await expect(ask(rabbit, new Order(2))).rejects.toThrow('out of stock');
});

describe('a filter', () => {
  const once = { retry: { maxAttempts: 1 } };
  const own = (handle) => [listener(fail, [UseFilters({ catch: handle })], once)];
  const global = (handle) => [listener(fail, [], once), { provide: APP_FILTER, useValue: { catch: handle } }];

  test.each([
    ['that only logs', own(() => {}), 'out of stock'],
    ['that only logs, and is async', own(async () => {}), 'out of stock'],
    ['that gives another error', own(() => throwError(() => new Error('mapped'))), 'mapped'],
    ['that gives a body in its place', own(() => throwError(() => ({ status: 'error' }))), 'out of stock'],
    ['that returns the error', own((error) => error), 'out of stock'],
    ['that is global and returns a body', global(() => ({ statusCode: 500 })), 'out of stock'],
    [
      'that is global and wants a response',
      global((_, host) => host.switchToHttp().getResponse().status(500)),
      'out of stock',
    ],
  ])('%s loses no message', async (_, providers, error) => {
    const rabbit = await start(providers);
    await send(rabbit);
    await rabbit.expectParked({ error });
  });

  test('of the listener settles the message with a result, and any filter answers a request', async () => {
    const settled = await start(own(() => 'excused'));
    await send(settled);
    await settled.expectHandled();
    expect(await ask(await start(global(() => of('excused'))))).toBe('excused');
  });

  test('is chosen by the class of the error, and cannot unpark what a guard refused', async () => {
    const seen = [];
    @Catch(UnauthorizedException)
    class Unauthorized {
      catch = (error, host) => seen.push(['unauthorized', error.message, host.switchToRpc().getData().id]);
    }
    @Catch()
    class Everything {
      catch = (error) => seen.push(['everything', error.message]);
    }
    const canActivate = (context) => context.getArgByIndex(0).id !== 1 || Promise.reject(new UnauthorizedException());
    const handle = ({ id }) => (id === 2 ? fail() : Promise.reject(new ImmediateAcknowledgeAmqpError()));
    const rabbit = await start([listener(handle, [UseGuards({ canActivate }), UseFilters(Everything, Unauthorized)])]);
    rabbit.allowFailures();
    for (const id of [1, 2, 3]) await send(rabbit, new Order(id));
    await rabbit.idle();
    expect(seen).toEqual([
      ['unauthorized', 'Unauthorized', 1],
      ['everything', 'out of stock'],
    ]);
    expect(rabbit.parked()).toHaveLength(1);
  });
});

describe('request scope', () => {
  let made = 0;
  @Injectable({ scope: Scope.REQUEST })
  class Visit {
    number = ++made;
    checked = [];
    constructor(@Inject(REQUEST) readonly request) {}
  }
  const guardNamed = (name) => {
    @Injectable()
    class Guard {
      constructor(private readonly visit: Visit) {}
      canActivate() {
        this.visit.checked.push(name);
        return this.visit.request.getData().id > 0;
      }
    }
    return Guard;
  };

  test.each(['providers', 'controllers'])('gives each message its own providers and guards, in %s', async (list) => {
    @Controller()
    @UseGuards(guardNamed('own'))
    class Listener {
      constructor(private readonly visit: Visit) {}
      @RabbitListener({ ...QUEUE, concurrency: 5 }) async take(order: Order) {
        await new Promise((resolve) => setImmediate(resolve));
        const { number, checked, request } = this.visit;
        return { number, checked, isOwn: request.data === order, queue: request.context.properties.consumerQueue };
      }
    }
    const module = {
      providers: [Visit, { provide: APP_GUARD, scope: Scope.REQUEST, useClass: guardNamed('global') }],
      controllers: [],
    };
    module[list].push(Listener);
    const rabbit = await start(module);
    const answers = await Promise.all([1, 2, 3, 4, 5].map((id) => ask(rabbit, new Order(id))));
    expect(answers).toMatchObject(Array(5).fill({ checked: ['global', 'own'], isOwn: true, queue: 'q' }));
    expect(new Set(answers.map(({ number }) => number)).size).toBe(5);
  });

  test('runs a global guard that has it before a listener that has none', async () => {
    const guard = { provide: APP_GUARD, scope: Scope.REQUEST, useClass: guardNamed('global') };
    const rabbit = await start([Visit, guard, listener(() => 'passed')]);
    rabbit.allowFailures();
    expect(await ask(rabbit, new Order(1))).toBe('passed');
    await expect(ask(rabbit, new Order(0))).rejects.toThrow(/refused/);
  });

  test('runs a guard that has it before a listener from a factory', async () => {
    const Guard = guardNamed('shared');
    @Controller()
    @UseGuards(Guard)
    class Http {}
    const Listener = listener(() => 'passed', [UseGuards(Guard)]);
    const rabbit = await start({
      controllers: [Http],
      providers: [Visit, { provide: 'made', useFactory: () => new Listener() }],
    });
    rabbit.allowFailures();
    expect(await ask(rabbit, new Order(1))).toBe('passed');
    await expect(ask(rabbit, new Order(0))).rejects.toThrow(/refused/);
  });

  test('makes a transient listener and a transient guard', async () => {
    @Injectable({ scope: Scope.TRANSIENT })
    class Positive {
      least = 1;
      canActivate(context) {
        return context.getArgByIndex(0).id >= this.least;
      }
    }
    @Injectable({ scope: Scope.TRANSIENT })
    class Transient {
      answer = 'made';
      @RabbitListener({ queuesToDeclare: 'transient' }) take(_order: Order) {
        return this.answer;
      }
    }
    const rabbit = await start([Transient, listener(() => 'passed', [UseGuards(Positive)])]);
    rabbit.allowFailures();
    expect(await rabbit.template.convertSendAndReceive('', 'transient', new Order(1))).toBe('made');
    expect(await ask(rabbit, new Order(1))).toBe('passed');
    await expect(ask(rabbit, new Order(0))).rejects.toThrow(/refused/);
  });
});
