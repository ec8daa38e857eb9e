import {
  Autowired,
  MessageRecoverer,
  PostConstruct,
  PreDestroy,
  Queue,
  RabbitAdmin,
  type RabbitConnection,
  RabbitListener,
  type RabbitOptions,
  RabbitTemplate,
} from 'springhare';
import { beforeEach, expect, it, onTestFinished } from 'vitest';
import { launch, type Module } from '#boot';
import { recordingLogger } from './support.js';

let log: string[];
beforeEach(() => {
  log = [];
});

const note = (line: string) => () => void log.push(line);

async function runWith(modules: Module[], components: object[] = [], rabbitmq: RabbitOptions = {}) {
  const app = await launch(
    {
      components,
      settings: false,
      shutdownHooks: false,
      rabbitmq: { embedded: true, logLevel: 'silent', ...rabbitmq },
    },
    modules,
  );
  onTestFinished(() => app.close().catch(() => {}));
  return app;
}

function noting(name: string): Module {
  return {
    name,
    configure: (options) => note(`configure ${name}`)() ?? options,
    beforeConnect: (setup) => note(`beforeConnect ${name}`)() ?? setup,
    connected: note(`connected ${name}`),
    start: note(`start ${name}`),
    stop: note(`stop ${name}`),
    close: note(`close ${name}`),
  };
}

it('runs the hooks around the beans, and unwinds in reverse', async () => {
  class Plain {
    @PostConstruct() start() {
      log.push('plain bean');
    }
  }
  class Sending {
    @Autowired() template!: RabbitTemplate;
    @PostConstruct() start() {
      log.push('sending bean');
    }
    @PreDestroy() stop() {
      log.push('bean stops');
    }
  }
  await (await runWith([noting('a'), noting('b')], [Sending, Plain])).close();
  expect(log).toEqual([
    ...['configure a', 'configure b', 'plain bean', 'beforeConnect a', 'beforeConnect b', 'connected a', 'connected b'],
    ...['sending bean', 'start a', 'start b', 'bean stops', 'stop b', 'stop a', 'close b', 'close a'],
  ]);
});

it('lets a module bring a bean, a queue and a listener, and send from its start to its stop', async () => {
  class Ticker {
    connection?: RabbitConnection;
    tick(text: string) {
      return this.connection!.template.convertAndSend('ticks', text);
    }
  }
  class User {
    @Autowired() ticker!: Ticker;
    @PostConstruct() start() {
      return this.ticker.tick('from a bean');
    }
  }
  const ticker = new Ticker();
  const handlers = [{ name: 'tick', invoke: (text: string) => void log.push(text) }];
  const module: Module = {
    name: 'the ticker',
    beans: [{ name: 'ticker', type: Ticker, create: () => ticker }],
    topology: () => [new Queue('ticks')],
    connected: ([connection]) => void Object.assign(ticker, { connection }),
    endpoints: () => [{ id: 'ticks', queues: ['ticks'], handlers }],
    start: () => ticker.tick('from start'),
    async stop() {
      await ticker.tick('from stop');
      log.push(`${(await ticker.connection!.admin.getQueueInfo('ticks'))!.messageCount} waits`);
    },
  };
  const app = await runWith([module], [User]);
  expect(app.health().listeners).toMatchObject([{ id: 'ticks', state: 'running' }]);
  await expect.poll(() => log).toEqual(['from a bean', 'from start']);
  await app.close();
  expect(log.slice(2)).toEqual(['1 waits']);
});

it('refuses a listener that has the id of a module’s', async () => {
  class Clash {
    @RabbitListener({ id: 'ticks', queuesToDeclare: 'mine' }) on() {}
  }
  const endpoints = () => [{ id: 'ticks', queues: ['ticks'], handlers: [{ name: 'tick', invoke() {} }] }];
  await expect(runWith([{ name: 'the ticker', endpoints }], [Clash])).rejects.toThrow(/id 'ticks'/);
});

it('ranks a module’s listener defaults below the beans and the options', async () => {
  class Failing {
    @RabbitListener({ queuesToDeclare: 'work', retry: { maxAttempts: 1 } }) on() {
      throw new Error('no');
    }
  }
  class Archive extends MessageRecoverer {
    recover = note('bean');
  }
  const module = { name: 'fallback', listenerDefaults: () => ({ recoverer: { recover: note('module') } }) };
  for (const [winner, components, listener] of [
    ['module', [Failing], {}],
    ['bean', [Failing, Archive], {}],
    ['option', [Failing, Archive], { recoverer: { recover: note('option') } }],
  ] as const) {
    const app = await runWith([module], [...components], { listener });
    await app.get(RabbitTemplate).convertAndSend('work', '');
    await expect.poll(() => log.splice(0)).toEqual([winner]);
    expect(await app.get(RabbitAdmin).listParked('work')).toEqual([]);
  }
});

it('after a failed start, stops the modules that started and closes all', async () => {
  const broken = { ...noting('b'), start: () => Promise.reject(new Error('no table')) };
  await expect(runWith([noting('a'), broken, noting('c')])).rejects.toThrow('no table');
  expect(log.slice(log.indexOf('start a'))).toEqual(['start a', 'stop a', 'close c', 'close b', 'close a']);
});

it('goes on closing past a module that fails or hangs, and reports each', async () => {
  const lines: string[] = [];
  const fail = (text: string) => () => Promise.reject(new Error(text));
  const modules = [
    noting('a'),
    { name: 'the stuck one', stop: () => new Promise<void>(() => {}), close: fail('second') },
    { name: 'the broken one', stop: fail('no'), close: fail('first') },
  ];
  const app = await runWith(modules, [], { shutdownTimeout: 1, logger: recordingLogger(lines) });
  await expect(app.close()).rejects.toThrow('first');
  expect(log.slice(-2)).toEqual(['stop a', 'close a']);
  expect(lines.filter((line) => line.includes(' one '))).toEqual([
    'error: Stopping the broken one failed: no',
    'warn: Stopping the stuck one did not finish within shutdownTimeout',
    'error: Closing the stuck one failed: second',
  ]);
  expect(app.health().state).toBe('stopped');
});
