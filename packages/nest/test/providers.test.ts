import { Inject, Injectable, Scope, UseGuards } from '@nestjs/common';
import {
  Bean,
  BindingBuilder,
  contract,
  Database,
  endpointsOf,
  Message,
  MessageConverter,
  OnConnection,
  PostConstruct,
  Qualifier,
  Queue,
  RabbitAdmin,
  RabbitApplication,
  RabbitConnection,
  RabbitHandler,
  RabbitListener,
  RabbitTemplate,
  TopicExchange,
  Value,
} from 'springhare';
import { getRabbitToken, InjectRabbit, SpringhareModule } from 'springhare/nest';
import { RabbitTest } from 'springhare/testing';
import { describe, expect, test, vi } from 'vitest';
import { builder, moduleOf, Order, start } from './support.js';

test("topology comes from bean methods, which can inject Nest's providers, and from values", async () => {
  @Injectable()
  class Names {
    key = 'order.*';
  }
  @Injectable()
  class Topology {
    @Value('${exchange:shop}') name: string;
    @Bean() shop(): TopicExchange {
      return new TopicExchange(this.name);
    }
    @Bean() bind(@Qualifier('orders') queue: Queue, names: Names) {
      return BindingBuilder.bind(queue).to(this.shop()).with(names.key);
    }
  }
  const rabbit = await start([Names, Topology, { provide: 'orders', useValue: new Queue('orders') }]);
  await rabbit.template.convertAndSend('shop', 'order.placed', new Order(1));
  expect(await rabbit.nest.get(RabbitAdmin).getQueueInfo('orders')).toMatchObject({ messageCount: 1 });
});

test("a contract's delay follows the test's clock, and overrides are seen", async () => {
  const Unpaid = contract({ name: 'Unpaid', exchange: 'orders', routingKey: 'unpaid', payload: Order });
  @Injectable()
  class Mailer {
    send(_id) {
      throw new Error('The real one');
    }
  }
  @RabbitListener({ queuesToDeclare: 'reminders' })
  class Reminders {
    constructor(private readonly mailer: Mailer) {}
    @RabbitHandler(Unpaid) remind(order: Order) {
      this.mailer.send(order.id);
    }
  }
  const production = { rabbitmq: { url: 'amqp://production.invalid' } };
  const nest = builder({ providers: [Mailer, Reminders] }, production)
    .overrideProvider(Mailer)
    .useValue({ send: vi.fn() });
  await using rabbit = await RabbitTest.start({ nest });
  await rabbit.nest.get(RabbitTemplate).publish(Unpaid, new Order(7), { delay: 604_800_000 });
  await rabbit.clock.advance(604_799_000);
  expect(rabbit.get(Mailer).send).not.toHaveBeenCalled();
  await rabbit.clock.advance(1000);
  expect(rabbit.get(Mailer).send).toHaveBeenCalledExactlyOnceWith(7);
  await expect(RabbitTest.start({ nest })).rejects.toThrow(/testing module of its own/);
});

test('named connections are injected by name', async () => {
  @Injectable()
  class Bridge {
    @InjectRabbit(RabbitConnection, 'audit') connection: RabbitConnection;
    constructor(@InjectRabbit(RabbitTemplate, 'audit') private readonly audit: RabbitTemplate) {}
    @RabbitListener({ queuesToDeclare: 'orders' }) copy(order: Order) {
      return this.audit.convertAndSend('', 'log', order);
    }
    @OnConnection('audit') @RabbitListener({ queuesToDeclare: 'log' }) record(_order: Order) {}
  }
  const rabbit = await start([Bridge], { rabbitmq: { host: 'one' }, connections: { audit: { host: 'two' } } });
  await rabbit.template.convertAndSend('', 'orders', new Order(1));
  await rabbit.expectHandled({ queue: 'log' });
  expect(rabbit.get(Bridge).connection.name).toBe('audit');
  expect(await rabbit.nest.get(RabbitAdmin).getQueueInfo('log')).toBeNull();
  expect(rabbit.nest.get(getRabbitToken(RabbitTemplate, 'audit'))).toBeInstanceOf(RabbitTemplate);
});

test('providers serve as converters, interceptors and error handlers, but not for a likeness of shape', async () => {
  const sent = [];
  @Injectable()
  class Shouting {
    constructor(readonly rabbit: RabbitTemplate) {}
    toMessage = (text, properties) => new Message(Buffer.from(text.toUpperCase()), properties);
    fromMessage = ({ body }) => String(body);
  }
  @Injectable()
  class ChatMapper {
    toMessage() {}
    fromMessage() {}
  }
  @Injectable()
  class Tracing {
    aroundSend({ payload }, next) {
      sent.push(payload);
      return next();
    }
  }
  @Injectable()
  class Excuses {
    handleError = (error) => `sorry, ${error.message}`;
  }
  @Injectable()
  class Listener {
    @RabbitListener({ queuesToDeclare: 'q', errorHandler: Excuses }) take(text: string) {
      throw new Error(text);
    }
  }
  const rabbit = await start([
    { provide: MessageConverter, useClass: Shouting },
    ChatMapper,
    Tracing,
    Excuses,
    Listener,
  ]);
  rabbit.allowFailures();
  expect(await rabbit.template.convertSendAndReceive('', 'q', 'no')).toBe('SORRY, NO');
  expect(sent).toEqual(['no', 'sorry, NO']);
});

test('a class that two modules list, or that has an alias, listens once', async () => {
  @Injectable()
  class Listener {
    @RabbitListener({ queuesToDeclare: 'q' }) take(_text: string) {}
  }
  const aliases = [
    { provide: 'alias', useExisting: Listener },
    { provide: 'same', inject: [Listener], useFactory: (same) => same },
  ];
  const rabbit = await start({ imports: [moduleOf({ providers: [Listener] })], providers: [...aliases, Listener] });
  expect(rabbit.app.listeners.ids).toEqual(['Listener.take']);
});

describe('start-up refuses', () => {
  class Deny {
    canActivate = () => false;
  }
  @Injectable()
  class Guarded {
    @UseGuards(Deny) @RabbitListener({ queuesToDeclare: 'q' }) take(_text: string) {}
  }
  @Injectable()
  class Qualified {
    constructor(@Qualifier('audit') readonly rabbit: RabbitTemplate) {}
  }
  @Injectable()
  class Misspelt {
    constructor(@InjectRabbit(RabbitAdmin, 'adit') readonly admin) {}
  }
  @Injectable()
  class Stored {
    constructor(@Inject(Database) readonly database) {}
  }
  @Injectable({ scope: Scope.REQUEST })
  class Scoped {
    @PostConstruct() open() {}
  }

  class Names {}
  @Injectable()
  class Topology {
    @Bean() queue(_names: Names): Queue {
      return new Queue('q');
    }
  }
  const wrapping = (_target, _member, descriptor) => {
    const { value } = descriptor;
    descriptor.value = (text) => value(text);
  };
  @Injectable()
  class Wrapped {
    @wrapping @UseGuards(Deny) @RabbitListener({ queuesToDeclare: 'q' }) take(_text: string) {}
  }
  const twice = (providers, ...more) => ({ imports: [moduleOf({ providers })], providers: [...providers, ...more] });

  test.each([
    ['a guard that a wrapper hides from Nest', [Wrapped], /uses Deny, which Nest has not made/],
    [
      'a listener from a factory with a scope',
      [{ provide: Guarded, scope: Scope.REQUEST, useFactory: () => new Guarded() }],
      /Use useClass/,
    ],
    ['bean methods that two modules provide', twice([Topology]), /several modules provide its class/],
    ['a guess between two modules', twice([Names], Topology), /Several modules each have their own Names/],
    ['a qualifier that Nest would ignore', [Qualified], /@Qualifier, which Nest ignores.*@InjectRabbit/],
    ['an unknown connection', [Misspelt], /no connection 'adit'/],
    ['a database that is not there', [Stored], /needs a database/],
    ['a hook that would never run', [Scoped], /Scoped.open\(\) has @PostConstruct/],
    [
      'a guard that Nest has not made',
      [{ provide: 'made', useFactory: () => new Guarded() }],
      /uses Deny, which Nest has not made/,
    ],
    ['a second forRoot', { imports: [SpringhareModule.forRoot({ telemetry: false })] }, /more than once/],
  ])('%s', async (_, module, message) => {
    await expect(start(module)).rejects.toThrow(message);
  });

  test("options that are Nest's business", async () => {
    await expect(start([], { components: [] })).rejects.toThrow(/components is not an option.*providers/);
    await expect(start([], { rabitmq: {} })).rejects.toThrow(/closest is rabbitmq/);
  });

  test("Nest's decorators outside the module", async () => {
    @UseGuards(Deny)
    class Base {}
    class Derived extends Base {
      @RabbitListener({ queuesToDeclare: 'q' }) take(_text: string) {}
    }
    const run = (type) => RabbitApplication.run({ components: [type], rabbitmq: { embedded: true }, settings: false });
    await expect(run(Guarded)).rejects.toThrow(/Guarded.take\(\) has Nest's @UseGuards.*SpringhareModule/);
    await expect(run(Derived)).rejects.toThrow(/Derived has Nest's @UseGuards/);
    expect(() => endpointsOf(new Guarded())).toThrow(/@UseGuards/);
  });
});
