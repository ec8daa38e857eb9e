import { EventEmitter } from 'node:events';
import { Container, inject, injectable } from 'inversify';
import { describe, expect, it } from 'vitest';
import { ApplicationContext, Autowired, Bean, Component, Configuration, Primary, Qualifier, Service } from '#context';
import { start } from './support.js';

class Queue {
  constructor(readonly name: string) {}
}

@Service()
class Repository {}

describe('injection', () => {
  it('gives constructors, properties and methods the one instance', async () => {
    @Component()
    class Shop {
      @Autowired() byProperty!: Repository;
      byMethod?: Repository;
      constructor(readonly byConstructor: Repository) {}
      @Autowired() use(repository: Repository) {
        this.byMethod = repository;
      }
    }
    const context = await start([Shop, Repository, Repository]);
    const shop = context.get(Shop);
    for (const each of [shop.byConstructor, shop.byProperty, shop.byMethod, context.get('repository')])
      expect(each).toBe(context.get(Repository));
  });

  it('inherits constructor and property injection at any depth', async () => {
    @Component()
    abstract class Base {
      @Autowired() inherited!: Repository;
      constructor(readonly repository: Repository) {}
    }
    class Middle extends Base {}
    @Component()
    class Leaf extends Middle {
      @Autowired() own!: Repository;
    }
    const context = await start([Leaf, Repository]);
    const repository = context.get(Repository);
    expect({ ...context.get(Base) }).toEqual({ repository, inherited: repository, own: repository });
  });

  it('asks nothing for a built-in base class or a parameter with a default', async () => {
    @Component()
    class Bus extends EventEmitter {}
    @Component()
    class Limited {
      @Autowired(Queue, { required: false }) queue?: Queue = new Queue('fallback');
      constructor(readonly limit = 5) {}
    }
    const context = await start([Bus, Limited]);
    expect(context.get(Bus)).toBeInstanceOf(EventEmitter);
    expect(context.get(Limited)).toMatchObject({ limit: 5, queue: { name: 'fallback' } });
  });

  it('settles a tie by qualifier, property name or @Primary', async () => {
    @Configuration()
    class Topology {
      @Bean() @Primary() a(): Queue {
        return new Queue('a');
      }
      @Bean() b(): Queue {
        return new Queue('b');
      }
      @Bean('third') c(): Queue {
        return new Queue('c');
      }
    }
    @Component()
    class User {
      @Autowired() b!: Queue;
      @Autowired() any!: Queue;
      constructor(@Qualifier('third') readonly chosen: Queue) {}
    }
    const context = await start([User, Topology]);
    expect(context.get(User)).toMatchObject({ b: { name: 'b' }, any: { name: 'a' }, chosen: { name: 'c' } });
    expect(context.getAll(Queue).map((queue) => queue.name)).toEqual(['a', 'b', 'c']);
  });

  it('works from explicit tokens where the compiler recorded no types', async () => {
    class Plain {
      later!: Repository;
      constructor(readonly queue: Queue) {}
    }
    class Config {
      queue() {
        return new Queue('q');
      }
    }
    Autowired(Queue)(Plain, undefined, 0);
    Autowired(() => Repository)(Plain.prototype, 'later');
    Bean()(Config.prototype, 'queue', Object.getOwnPropertyDescriptor(Config.prototype, 'queue')!);
    const context = await start([Plain, Config, Repository]);
    expect(context.get(Plain)).toMatchObject({ queue: { name: 'q' }, later: expect.any(Repository) });
  });
});

describe('bean methods', () => {
  it('run once, whether they are injected or called, and may be async', async () => {
    class Pool {}
    class Client {
      constructor(readonly pool: Pool) {}
    }
    const calls: string[] = [];
    @Component()
    class User {
      constructor(readonly client: Client) {}
    }
    @Configuration()
    class Config {
      #secret = 'private fields work';
      @Bean() async client(pool: Pool): Promise<Client> {
        return new Client(pool);
      }
      @Bean() async pair(): Promise<Pool[]> {
        return Promise.all([this.pool(), this.pool()]);
      }
      @Bean() async pool(): Promise<Pool> {
        calls.push(this.#secret);
        await Promise.resolve();
        return new Pool();
      }
    }
    const context = await start([User, Config]);
    const pool = context.get(Pool);
    expect(calls).toEqual(['private fields work']);
    expect(context.get(User).client.pool).toBe(pool);
    expect(context.get<Pool[]>('pair').every((each) => each === pool)).toBe(true);
    expect(await context.get(Config).pool()).toBe(pool);
  });

  it('are inherited, and an override wins', async () => {
    class Base {
      @Bean() kept(): Queue {
        return new Queue('kept');
      }
      @Bean() replaced(): Queue {
        return new Queue('old');
      }
    }
    @Configuration()
    class Derived extends Base {
      override replaced(): Queue {
        return new Queue(`${super.replaced().name} and new`);
      }
    }
    const context = await start([Derived]);
    expect(context.getAll(Queue).map((queue) => queue.name)).toEqual(['kept', 'old and new']);
  });

  it('are found by the class of their result when that is narrower than declared', async () => {
    class Special extends Queue {}
    @Component()
    class User {
      constructor(readonly queue: Special) {}
    }
    @Configuration()
    class Config {
      @Bean() queue(): Queue {
        return new Special('s');
      }
    }
    expect((await start([User, Config])).get(User).queue.name).toBe('s');
  });
});

describe('beans from outside', () => {
  @Component()
  class Shop {
    constructor(readonly repository: Repository) {}
  }

  it('takes ready-made instances, alone or under a token', async () => {
    const repository = new Repository();
    const token = Symbol('limit');
    const context = await start([Shop, repository], { instances: [[token, 7]] });
    expect(context.get(Shop).repository).toBe(repository);
    expect(context.get(token)).toBe(7);
  });

  it('replaces components, bean methods and missing beans with stubs', async () => {
    @Configuration()
    class Config {
      @Bean() real(): Queue {
        throw new Error('must not run');
      }
      @Bean() names(): string[] {
        return [this.real().name];
      }
    }
    const stub = { fake: true };
    const stubs = [
      [Repository, stub],
      ['real', new Queue('stub')],
    ] as const;
    for (const components of [
      [Shop, Config, Repository],
      [Shop, Config],
    ]) {
      const context = await start(components, { stubs });
      expect(context.get(Shop).repository).toBe(stub);
      expect(context.get('names')).toEqual(['stub']);
    }
  });

  it('prefers the application’s bean to a built-in one', async () => {
    const builtIn = new Repository();
    const builtIns = [{ name: 'builtIn', type: Repository, create: () => builtIn }];
    expect((await start([Shop], { builtIns })).get(Shop).repository).toBe(builtIn);
    expect((await start([Shop, Repository], { builtIns })).get(Shop).repository).not.toBe(builtIn);
  });

  it('shares beans with the user’s inversify container in both directions, and leaves it as it was', async () => {
    @injectable()
    class Theirs {
      constructor(@inject(Repository) readonly repository: Repository) {}
    }
    @Component()
    class Ours {
      @Qualifier('eu') queue!: Queue;
      constructor(
        readonly theirs: Theirs,
        @Autowired('region') readonly region: string,
      ) {}
    }
    const container = new Container();
    container.bind(Theirs).toSelf().inSingletonScope();
    container.bind('region').toDynamicValue(async () => 'north');
    container.bind(Queue).toConstantValue(new Queue('eu')).whenNamed('eu');
    const context = await start([Ours, Repository], { container });
    expect(context.get(Ours)).toMatchObject({ region: 'north', queue: { name: 'eu' } });
    expect(context.get(Ours).theirs.repository).toBe(context.get(Repository));
    expect(container.get(Ours)).toBe(context.get(Ours));
    await context.close();
    expect([Ours, Repository, Theirs].map((type) => container.isBound(type))).toEqual([false, false, true]);
  });

  it('takes a listed class from the user’s container when it is bound there', async () => {
    const container = new Container();
    const shop = new Shop(new Repository());
    container.bind(Shop).toConstantValue(shop);
    expect((await start([Shop], { container })).get(Shop)).toBe(shop);
  });

  it('can start a selection, or all that needs no built-in bean', async () => {
    @Configuration()
    class Config {
      @Bean() queue(): Queue {
        return new Queue('q');
      }
    }
    const builtIns = [{ name: 'repository', type: Repository, create: () => new Repository() }];
    const names = (context: ApplicationContext) => [...context.started.keys()].map((bean) => bean.name);
    for (const options of [{ builtIns: false }, { only: (bean) => bean.type === Queue }]) {
      const context = new ApplicationContext({ components: [Shop, Config], builtIns });
      await context.start(options);
      expect(names(context)).toEqual(['config', 'queue']);
      await context.start();
      expect(names(context)).toEqual(['config', 'queue', 'repository', 'shop']);
    }
  });
});
