import { Controller, Global, Inject, Injectable, Module } from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import { HealthCheckService, TerminusModule } from '@nestjs/terminus';
import {
  ListenerRegistry,
  PostConstruct,
  RabbitAdmin,
  RabbitApplication,
  RabbitListener,
  RabbitTemplate,
} from 'springhare';
import { RabbitHealthIndicator, SpringhareModule } from 'springhare/nest';
import { expect, onTestFinished, test, vi } from 'vitest';
import { boot, builder, EMBEDDED, moduleOf } from './support.js';

const turn = () => new Promise((resolve) => setImmediate(resolve));

test('a provider may use the template and be used by a listener', async () => {
  @Injectable()
  class Prices {
    constructor(readonly rabbit: RabbitTemplate) {}
    of = (sku) => sku.length;
  }
  @Controller()
  class Quotes {
    constructor(private readonly prices: Prices) {}
    @RabbitListener({ queuesToDeclare: 'quotes' }) quote(sku: string) {
      return this.prices.of(sku);
    }
  }
  const app = await boot({ imports: [SpringhareModule.forRoot(EMBEDDED)], providers: [Prices], controllers: [Quotes] });
  const { rabbit } = app.get(Prices);
  expect(rabbit).toBeInstanceOf(RabbitTemplate);
  expect(await rabbit.convertSendAndReceive('', 'quotes', 'chair')).toBe(5);
});

test('sending works from the first hook to the last, and listeners run only in between', async () => {
  const log = [];
  const hooked = (name) => {
    @Injectable()
    class Hooked {
      constructor(
        private readonly rabbit: RabbitTemplate,
        private readonly listeners: ListenerRegistry,
      ) {}
      onModuleInit = () => this.note('init');
      onApplicationBootstrap = () => this.note('bootstrap');
      onModuleDestroy = () => this.note('destroy');
      onApplicationShutdown = () => this.note('shutdown');

      async note(hook) {
        await this.rabbit.convertAndSend('', 'notes', hook);
        await turn();
        log.push(`${hook} ${name}${this.listeners.get('notes').running ? ' while listening' : ''}`);
      }
    }
    return Hooked;
  };
  let finish;
  @Injectable()
  class Notes {
    @RabbitListener({ id: 'notes', queuesToDeclare: 'notes', prefetch: 1 }) async take(_note: string) {
      if (finish) return;
      await new Promise((resolve) => {
        finish = resolve;
      });
      log.push('handled');
    }
  }
  @Global()
  @Module({ providers: [hooked('global')] })
  class Early {}
  const feature = moduleOf({ imports: [SpringhareModule.forRoot(EMBEDDED)], providers: [Notes, hooked('deep')] });
  const app = await boot({ imports: [Early, feature], providers: [hooked('root')] });
  const rabbit = app.get(RabbitApplication);
  await expect.poll(() => finish).toBeDefined();
  const closed = app.close();
  await expect.poll(() => rabbit.health().state).toBe('stopping');
  finish();
  await closed;
  const all = (hook, names) => names.map((name) => `${hook} ${name}`);
  const [up, down] = [
    ['global', 'deep', 'root'],
    ['root', 'deep', 'global'],
  ];
  expect(log).toEqual([
    ...all('init', up),
    ...all('bootstrap', up),
    'handled',
    ...all('destroy', down),
    ...all('shutdown', down),
  ]);
  expect(rabbit.health().state).toBe('stopped');
});

test('forRootAsync takes its options from other providers', async () => {
  const settings = moduleOf({ providers: [{ provide: 'queue', useValue: 'from-config' }], exports: ['queue'] });
  @Injectable()
  class Listener {
    @RabbitListener({ queuesToDeclare: '${queue}' }) take(_text: string) {}
  }
  const springhare = SpringhareModule.forRootAsync({
    imports: [settings],
    inject: ['queue'],
    useFactory: async (queue) => ({ ...EMBEDDED, properties: { queue } }),
  });
  const app = await boot({ imports: [springhare], providers: [Listener] });
  expect(await app.get(RabbitAdmin).getQueueInfo('from-config')).toMatchObject({ consumerCount: 1 });
});

test('a send from a factory fails with the cure, and does not wait for ever', async () => {
  const eager = { provide: 'eager', inject: [RabbitTemplate], useFactory: (rabbit) => rabbit.convertAndSend('q', 1) };
  await expect(builder({ providers: [eager] }, EMBEDDED).compile()).rejects.toThrow(
    /RabbitTemplate was used before.*onModuleInit/,
  );
});

test('a global module can send at its start, though it gives the options or finds the template late', async () => {
  @Injectable()
  class Seeder {
    options = EMBEDDED;
    constructor(private readonly moduleRef: ModuleRef) {}
    onModuleInit() {
      this.state = this.moduleRef.get(RabbitApplication, { strict: false }).health().state;
    }
  }
  @Global()
  @Module({ providers: [Seeder], exports: [Seeder] })
  class Core {}
  const springhare = SpringhareModule.forRootAsync({ inject: [Seeder], useFactory: ({ options }) => options });
  expect((await boot({ imports: [Core, springhare] })).get(Seeder).state).toBe('starting');
});

test("sends that come before Nest's init, as from its own transports, wait for the topology", async () => {
  const taken = [];
  @Injectable()
  class Listener {
    constructor(readonly rabbit: RabbitTemplate) {}
    @PostConstruct() greet() {
      return this.rabbit.convertAndSend('', 'early', 'hook');
    }
    @RabbitListener({ queuesToDeclare: 'early' }) take(text: string) {
      taken.push(text);
    }
  }
  const module = await builder({ providers: [Listener] }, EMBEDDED).compile();
  onTestFinished(() => module.close());
  await Promise.all(['one', 'two'].map((text) => module.get(RabbitTemplate).convertAndSend('', 'early', text)));
  expect(taken).toEqual([]);
  await module.init();
  await expect.poll(() => taken).toEqual(['hook', 'one', 'two']);
});

test('a testing module that is only compiled opens nothing, and takes a mock of the template', async () => {
  @Injectable()
  class Checkout {
    constructor(@Inject(RabbitTemplate) readonly rabbit) {}
  }
  const mock = { convertAndSend: vi.fn() };
  const unreachable = { rabbitmq: { url: 'amqp://broker.invalid' } };
  const module = await builder({ providers: [Checkout] }, unreachable)
    .overrideProvider(RabbitTemplate)
    .useValue(mock)
    .compile();
  expect(module.get(Checkout).rabbit).toBe(mock);
  await module.close();
});

test("it logs through Nest's logger, as plain lines", async () => {
  const logger = { log: vi.fn(), warn: vi.fn(), error: vi.fn(), debug: vi.fn() };
  @Injectable()
  class Failing {
    @RabbitListener({ queuesToDeclare: 'bad', retry: { maxAttempts: 1 } }) take(text: string) {
      throw new Error(text);
    }
  }
  const app = await boot({ imports: [SpringhareModule.forRoot(EMBEDDED)], providers: [Failing] }, logger);
  expect(logger.log).toHaveBeenCalledWith(expect.stringContaining('embedded broker runs'), 'Springhare');
  await app.get(RabbitTemplate).convertAndSend('', 'bad', 'one\ntwo');
  await expect.poll(() => logger.error.mock.calls).toHaveLength(1);
  expect(logger.error.mock.calls[0]).toEqual([
    expect.stringMatching(/^[^\n]*one.+two[^\n]*$/),
    expect.stringContaining('Failing.take'),
    'Springhare',
  ]);
  expect(logger.debug).not.toHaveBeenCalled();
});

test('Terminus reports the application, and fails when its broker has gone', async () => {
  const app = await boot({ imports: [SpringhareModule.forRoot(EMBEDDED), TerminusModule.forRoot({ logger: false })] });
  const check = async () =>
    (await app.resolve(HealthCheckService)).check([() => app.get(RabbitHealthIndicator).check()]);
  expect(await check()).toMatchObject({ status: 'ok', info: { rabbitmq: { status: 'up', state: 'running' } } });
  await app.get(RabbitApplication).broker.close();
  await expect
    .poll(() => check().catch((error) => error.getResponse()))
    .toMatchObject({ status: 'error', error: { rabbitmq: { status: 'down' } } });
});
