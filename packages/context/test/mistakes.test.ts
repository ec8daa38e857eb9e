import { expect, it } from 'vitest';
import { Autowired, Bean, Component, Configuration, PostConstruct, Qualifier } from '#context';
import { start } from './support.js';

class Queue {}

const failure = (components) =>
  start(components).then(
    () => expect.unreachable(),
    (error) => error,
  );

it('names a missing bean and the path to it, before anything starts', async () => {
  let started = false;
  @Component()
  class Early {
    @PostConstruct() open() {
      started = true;
    }
  }
  @Component()
  class Inner {
    constructor(readonly queue: Queue) {}
  }
  @Component()
  class Outer {
    @Autowired() inner!: Inner;
  }
  const error = await failure([Early, Outer, Inner]);
  expect(error).toMatchObject({ name: 'NoSuchBeanError', code: 'NO_SUCH_BEAN' });
  expect(error.message).toMatch(
    /^Inner's constructor, parameter 1, wants a Queue and there is none.*\nPath: Outer -> Inner$/,
  );
  expect(started).toBe(false);
});

it('lists the candidates of an ambiguous dependency', async () => {
  @Configuration()
  class Topology {
    @Bean() queueA(): Queue {
      return new Queue();
    }
    @Bean() queueB(): Queue {
      return new Queue();
    }
    @Bean() queueC(): Queue {
      return new Queue();
    }
    @Bean() bindA(queue: Queue): string {
      return String(queue);
    }
  }
  expect(String(await failure([Topology]))).toBe(
    'AmbiguousBeanError: Topology.bindA(), parameter 1, wants a Queue and there are three: queueA, queueB, queueC.\n' +
      "Add @Qualifier('queueA') to the parameter, or call this.queueA().",
  );
});

it('finds an ambiguity that shows only when an async bean is made', async () => {
  @Configuration()
  class Topology {
    @Bean() async first(): Promise<Queue> {
      return new Queue();
    }
    @Bean() async user(queue: Queue): Promise<string> {
      return String(queue);
    }
    @Bean() async second(): Promise<Queue> {
      return new Queue();
    }
  }
  expect(await failure([Topology])).toMatchObject({ code: 'AMBIGUOUS_BEAN' });
});

it('lists the beans of the class when a qualifier is misspelt', async () => {
  @Configuration()
  class Topology {
    @Bean() orders(): Queue {
      return new Queue();
    }
    @Bean() user(@Qualifier('ordres') queue: Queue): string {
      return String(queue);
    }
  }
  expect((await failure([Topology])).message).toMatch(/named 'ordres'.*are: orders/);
});

it('shows a cycle of components', async () => {
  @Component()
  class A {
    @Autowired(() => B) b: unknown;
  }
  @Component()
  class B {
    constructor(readonly a: A) {}
  }
  expect(await failure([A, B])).toMatchObject({
    code: 'CIRCULAR_DEPENDENCY',
    message: expect.stringContaining('A -> B -> A'),
  });
});

it('shows a cycle of bean methods that call each other, also after an await', async () => {
  @Configuration()
  class Now {
    @Bean() a(): Queue {
      return this.b();
    }
    @Bean() b(): Queue {
      return this.a();
    }
  }
  @Configuration()
  class Later {
    @Bean() async a(): Promise<Queue> {
      await Promise.resolve();
      return this.b();
    }
    @Bean() async b(): Promise<Queue> {
      await Promise.resolve();
      return this.a();
    }
  }
  expect((await failure([Now])).message).toContain('Now.a() -> Now.b() -> Now.a()');
  expect((await failure([Later])).message).toContain('Later.a() -> Later.b() -> Later.a()');
});

it('gives up quickly on many async beans that wait for a missing one', async () => {
  const configurations = Array.from({ length: 100 }, () => {
    @Configuration()
    class Config {
      @Bean() async bean(queue: Queue): Promise<string> {
        return String(queue);
      }
    }
    return Config;
  });
  expect(await failure(configurations)).toMatchObject({ code: 'NO_SUCH_BEAN' });
});

it('says what to add where a type is an interface or was not recorded', async () => {
  @Component()
  class Vague {
    constructor(readonly store: { save(): void }) {}
  }
  class Bare {
    constructor(readonly queue: Queue) {}
  }
  expect((await failure([Vague])).message).toMatch(/Vague's constructor, parameter 1,.*interface.*Add @Autowired/);
  expect(await failure([Bare])).toMatchObject({
    code: 'MISSING_METADATA',
    message: expect.stringMatching(/Bare's constructor.*emitDecoratorMetadata.*Add @Autowired\(TheClass\)/),
  });
});

it('names the compiler setting when called as a standard decorator', () => {
  expect(() => (Component() as any)(Queue, { kind: 'class' })).toThrow(/"experimentalDecorators": true/);
});

it('refuses what is no component, a static bean method and one that returns nothing', async () => {
  @Configuration()
  class Static {
    readonly kind = 'static';
    @Bean() static queue(): Queue {
      return new Queue();
    }
  }
  @Configuration()
  class Empty {
    @Bean() queue() {}
  }
  expect((await failure([Queue, undefined])).message).toMatch(/components\[1\] is undefined/);
  expect((await failure([Static])).message).toMatch(/Static.queue\(\) is a static method.*Remove `static`/);
  expect((await failure([Empty])).message).toMatch(/Empty.queue\(\).*returned nothing/);
});

it('shows a cycle of bean methods that run side by side', async () => {
  class Both {
    @Bean() async both() {
      return Promise.all([this.a(), this.b()]);
    }
    @Bean() async a() {
      await null;
      return this.b();
    }
    @Bean() async b() {
      await null;
      return this.a();
    }
  }
  expect((await failure([Both])).message).toContain('Both.a() -> Both.b() -> Both.a()');
});

it.each([Bean, PostConstruct, Autowired])('refuses a decorator without parentheses: %o', (Bare: any) => {
  expect(() => {
    class Forgetful {
      @Bare method() {}
    }
    return Forgetful;
  }).toThrow(`Write @${Bare.name}().`);
});
