import { setImmediate as tick } from 'node:timers/promises';
import fc from 'fast-check';
import { Container } from 'inversify';
import { beforeEach, expect, it } from 'vitest';
import { ApplicationContext, Autowired, Bean, Component, Configuration, PostConstruct, PreDestroy } from '#context';
import { start } from './support.js';

let log: string[];
beforeEach(() => {
  log = [];
});

class Logged {
  @PostConstruct() async open() {
    await tick();
    log.push(`start ${this.constructor.name}`);
  }
  @PreDestroy() async shut() {
    await tick();
    log.push(`stop ${this.constructor.name}`);
  }
}

@Component()
class Database extends Logged {}

@Component()
class Orders extends Logged {
  @Autowired() database!: Database;
}

it('starts in dependency order and stops in reverse, once', async () => {
  const context = await start([Orders, Database]);
  await Promise.all([context.close(), context.close()]);
  expect(log).toEqual(['start Database', 'start Orders', 'stop Orders', 'stop Database']);
});

it('keeps that order for any graph in any order of listing', async () => {
  const graphs = fc.array(fc.tuple(fc.array(fc.nat(), { maxLength: 3 }), fc.nat()), { minLength: 1, maxLength: 12 });
  const property = fc.asyncProperty(graphs, async (nodes) => {
    log = [];
    const types = nodes.map((_, index) =>
      Object.defineProperty(class extends Logged {}, 'name', { value: `N${index}` }),
    );
    const edges = nodes.flatMap(([picks], from) =>
      from === 0 ? [] : picks.map((pick) => [from, pick % from] as const),
    );
    for (const [from, to] of edges) Autowired(types[to])(types[from]!.prototype, `n${to}`);
    const context = await start(types.toSorted((a, b) => nodes[types.indexOf(a)]![1] - nodes[types.indexOf(b)]![1]));
    const started = log.splice(0);
    await context.close();
    expect(started).toHaveLength(nodes.length);
    for (const [from, to] of edges)
      expect(started.indexOf(`start N${to}`)).toBeLessThan(started.indexOf(`start N${from}`));
    expect(log).toEqual(started.map((line) => line.replace('start', 'stop')).reverse());
  });
  await fc.assert(property, { seed: 1, numRuns: 50 });
});

it('runs the hooks of what bean methods return, a called bean before its caller', async () => {
  class Inner extends Logged {}
  class Outer extends Logged {}
  @Configuration()
  class Config {
    @Bean() outer(): Outer {
      this.inner();
      return new Outer();
    }
    @Bean() inner(): Inner {
      return new Inner();
    }
    @Bean() alias(): Logged {
      return this.inner();
    }
  }
  await (await start([Config])).close();
  expect(log).toEqual(['start Inner', 'start Outer', 'stop Outer', 'stop Inner']);
});

it('closes what a bean method returns, unless told how or not to', async () => {
  const resource = (name: string) => ({
    connect: () => log.push(`connect ${name}`),
    close: () => log.push(`close ${name}`),
    end: () => log.push(`end ${name}`),
  });
  @Configuration()
  class Config {
    @Bean() a() {
      return resource('a');
    }
    @Bean({ initMethod: 'connect', destroyMethod: 'end' }) b() {
      return resource('b');
    }
    @Bean({ destroyMethod: false }) c() {
      return resource('c');
    }
  }
  await (await start([Config])).close();
  expect(log).toEqual(['connect b', 'end b', 'close a']);
});

it('undoes a failed start, and keeps the cause', async () => {
  const cause = new Error('no disk');
  @Component()
  class Broken {
    @Autowired() orders!: Orders;
    @PostConstruct() open() {
      throw cause;
    }
    @PreDestroy() shut() {
      log.push('stop Broken');
    }
  }
  const context = new ApplicationContext({ components: [Broken, Orders, Database] });
  await expect(context.start()).rejects.toMatchObject({ message: 'Broken.open() failed: no disk', cause });
  await context.close();
  expect(log).toEqual(['start Database', 'start Orders', 'stop Orders', 'stop Database']);
});

it('reports a failing stop hook and runs the rest', async () => {
  @Component()
  class Stubborn {
    @PreDestroy() shut() {
      throw new Error('no');
    }
  }
  await (await start([Database, Stubborn], { onStopError: (site) => log.push(site) })).close();
  expect(log).toEqual(['start Database', 'Stubborn.shut()', 'stop Database']);
});

it('closes what bean methods opened for a start that failed before it had started', async () => {
  const open = (name) => ({ close: () => log.push(`close ${name}`) });
  class Config {
    @Bean() async repository() {
      await Promise.all([this.pool(), this.cache(), Promise.reject(new Error('no table'))]);
    }
    @Bean() pool() {
      return open('pool');
    }
    @Bean() async cache() {
      await new Promise(setImmediate);
      return open('cache');
    }
  }
  const context = new ApplicationContext({ components: [Config] });
  await expect(context.start()).rejects.toThrow('no table');
  await context.close();
  expect(log).toEqual(['close cache', 'close pool']);
});

it('starts beans one at a time, also when bindings in the user’s container ask for them', async () => {
  class Slow extends Logged {
    @PostConstruct() override async open() {
      log.push(`begin ${this.constructor.name}`);
      await super.open();
    }
  }
  class A extends Slow {}
  class B extends Slow {}
  @Component()
  class User {
    constructor(
      @Autowired('first') readonly first: unknown,
      @Autowired('second') readonly second: unknown,
    ) {}
  }
  const container = new Container();
  container.bind('first').toResolvedValue((a) => a, [A]);
  container.bind('second').toResolvedValue((b) => b, [B]);
  await start([User, A, B], { container });
  expect(log).toEqual(['begin A', 'start A', 'begin B', 'start B']);
});
