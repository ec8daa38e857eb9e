import { setTimeout as sleep } from 'node:timers/promises';
import {
  AmqpTemplate,
  Autowired,
  BatchingRabbitTemplate,
  Bean,
  Binding,
  Component,
  Configuration,
  Declarables,
  FanoutExchange,
  Message,
  type MessageProperties,
  MessageRecoverer,
  PostConstruct,
  PreDestroy,
  Queue,
  RabbitAdmin,
  RabbitApplication,
  RabbitListener,
  RabbitListenerErrorHandler,
  RabbitTemplate,
  RepublishMessageRecoverer,
} from 'springhare';
import { beforeEach, expect, test } from 'vitest';
import { unique } from '../../support/target.js';
import { useApplications } from './support.js';

const { run } = useApplications();

let queue: string;
let seen: unknown[];
beforeEach(() => {
  queue = unique('app');
  seen = [];
});

test('injects the templates, the admin and the application', async () => {
  @Component()
  class User {
    @Autowired() app!: RabbitApplication;
    constructor(
      readonly template: RabbitTemplate,
      readonly amqp: AmqpTemplate,
      readonly batching: BatchingRabbitTemplate,
      readonly admin: RabbitAdmin,
    ) {}
  }
  const app = await run([User]);
  const user = app.get(User);
  expect(user.amqp).toBe(user.template);
  expect(user.template.constructor).toBe(RabbitTemplate);
  expect(user.batching).toBeInstanceOf(BatchingRabbitTemplate);
  expect(user.admin).toBe(app.get(RabbitAdmin));
  expect(user.app).toBe(app);
});

test('lets start and stop hooks send to topology that is listed after them', async () => {
  const exchange = unique('app');
  @Component()
  class Greeter {
    @Autowired() template!: RabbitTemplate;
    @PostConstruct() hello() {
      return this.template.convertAndSend(exchange, '', 'hello');
    }
    @PreDestroy() goodbye() {
      void this.template.convertAndSend(exchange, '', 'goodbye');
    }
  }
  @Configuration()
  class Topology {
    @Autowired() admin!: RabbitAdmin;
    @Bean() binding(): Binding {
      return new Binding({ exchange, destination: queue });
    }
    @Bean() list(): Queue[] {
      return [new Queue(queue)];
    }
    @Bean() rest(): Declarables {
      return new Declarables(new FanoutExchange(exchange));
    }
  }
  await (await run([Greeter, Topology])).close();
  const template = (await run([])).get(RabbitTemplate);
  expect([await template.receiveAndConvert(queue), await template.receiveAndConvert(queue)]).toEqual([
    'hello',
    'goodbye',
  ]);
});

test('lets a running handler finish before the stop hooks run', async () => {
  class Listener {
    @RabbitListener({ queuesToDeclare: queue }) async on() {
      seen.push('began');
      while (app.health().state !== 'stopping') await sleep(1);
      await sleep(20);
      seen.push('finished');
    }
    @PreDestroy() stop() {
      seen.push('hook');
    }
  }
  const app = await run([Listener]);
  await app.get(RabbitTemplate).convertAndSend(queue, 'work');
  await expect.poll(() => seen).toEqual(['began']);
  await app.close();
  expect(seen).toEqual(['began', 'finished', 'hook']);
  expect(await (await run([])).get(RabbitAdmin).getQueueInfo(queue)).toMatchObject({ messageCount: 0 });
});

test('undoes a start that fails at a listener whose queue is missing', async () => {
  class Listeners {
    @RabbitListener({ queuesToDeclare: queue }) good() {}
    @RabbitListener({ queues: `${queue}.missing` }) bad() {}
    @PreDestroy() stop() {
      seen.push('stopped');
    }
  }
  await expect(run([Listeners])).rejects.toThrow(`${queue}.missing`);
  expect(seen).toEqual(['stopped']);
  const admin = (await run([])).get(RabbitAdmin);
  await expect.poll(() => admin.getQueueInfo(queue)).toMatchObject({ consumerCount: 0 });
});

test('picks up converter and interceptor beans', async () => {
  class Reversing {
    readonly contentType = 'text/x-reversed';
    toMessage(payload: string, properties: MessageProperties) {
      return new Message(Buffer.from(payload).reverse(), properties);
    }
    fromMessage({ body }: Message) {
      return Buffer.from(body).reverse().toString();
    }
  }
  @Component()
  class Spy {
    @Autowired() template!: RabbitTemplate;
    aroundSend({ message }, next) {
      seen.push(`sent ${message.body}`);
      return next();
    }
  }
  class Listener {
    @Autowired() template!: RabbitTemplate;
    @PostConstruct() async start() {
      await this.template.convertAndSend('', queue, 'abc', { contentType: 'text/x-reversed' });
      await this.template.convertAndSend(queue, 'plain');
    }
    @RabbitListener({ queuesToDeclare: queue }) on(text: string) {
      seen.push(text);
    }
  }
  await run([Listener, Reversing, Spy]);
  await expect.poll(() => seen).toEqual(['sent cba', 'sent plain', 'abc', 'plain']);
});

test('gives failed messages to a recoverer bean, and errors to the handler that a listener names', async () => {
  const [forgiven, errors] = [unique('app'), unique('app')];
  class Forgiving {
    handleError(error: Error) {
      seen.push(error.message);
    }
  }
  class Listeners {
    @Bean() errors(): Queue {
      return new Queue(errors);
    }
    @Bean() lastResort(template: RabbitTemplate): MessageRecoverer {
      return new RepublishMessageRecoverer(template, '', errors);
    }
    @RabbitListener({ queuesToDeclare: queue })
    @RabbitListener({ queuesToDeclare: forgiven, errorHandler: Forgiving })
    fail(text: string) {
      throw new Error(text);
    }
  }
  const template = (await run([Listeners, Forgiving])).get(RabbitTemplate);
  await template.convertAndSend(queue, 'recovered');
  await template.convertAndSend(forgiven, 'forgiven');
  expect(await template.receiveAndConvert(errors, { timeout: 15_000 })).toBe('recovered');
  await expect.poll(() => seen).toEqual(['forgiven']);
});

test('does not take a service for a recoverer because it has a method called recover', async () => {
  class Accounts {
    recover() {}
    handleError() {}
    @RabbitListener({ queuesToDeclare: queue }) fail() {
      throw new Error('no');
    }
  }
  const app = await run([Accounts]);
  await app.get(RabbitTemplate).convertAndSend(queue, 'kept');
  await expect.poll(() => app.get(RabbitAdmin).getQueueInfo(`${queue}.parked`)).toMatchObject({ messageCount: 1 });
});

const recover = () => void seen.push('found');
const handleError = () => void seen.push('found');

class Extending extends MessageRecoverer {
  recover = recover;
}
class TypedByBean {
  @Bean(RabbitListenerErrorHandler) lenient() {
    return { handleError };
  }
}
class ArchivingRecoverer {
  recover = recover;
}
class LenientListenerErrorHandler {
  handleError = handleError;
}

test.each([
  ['the class that it extends', { components: [Extending] }],
  ['the type that @Bean gives', { components: [TypedByBean] }],
  ['the token that it is listed under', { instances: [[MessageRecoverer, { recover }]] }],
  ['a name that ends in Recoverer', { components: [ArchivingRecoverer] }],
  ['a name that ends in ListenerErrorHandler', { components: [LenientListenerErrorHandler] }],
])('finds a recoverer or error handler by %s', async (_, { components = [], instances }) => {
  class Failing {
    @RabbitListener({ queuesToDeclare: queue }) fail() {
      throw new Error('no');
    }
  }
  const app = await run([Failing, ...components], {}, { instances });
  await app.get(RabbitTemplate).convertAndSend(queue, 'text');
  await expect.poll(() => seen).toEqual(['found']);
});
