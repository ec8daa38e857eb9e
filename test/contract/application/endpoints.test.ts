import {
  AmqpError,
  ConnectionFactory,
  type EndpointLookup,
  endpointsOf,
  ListenerContainer,
  OnConnection,
  Queue,
  RabbitAdmin,
  RabbitListener,
  RabbitTemplate,
  TopicExchange,
} from 'springhare';
import { expect, onTestFinished, test } from 'vitest';
import { unique, useTarget } from '../../support/target.js';

const target = useTarget();

async function listen(instances: object, lookup: EndpointLookup = {}) {
  const connections = new ConnectionFactory({ url: target.url, logLevel: 'silent' });
  onTestFinished(() => connections.close());
  for (const { connection, topology, endpoints } of endpointsOf(instances, lookup)) {
    await new RabbitAdmin(connections).initialize([...(lookup.declared?.(connection) ?? []), ...topology]);
    for (const endpoint of endpoints) await new ListenerContainer(connections, endpoint).start();
  }
  return new RabbitTemplate(connections);
}

test('a hand-made object listens on the queue that a setting names', async () => {
  class Greeter {
    constructor(readonly greeting: string) {}
    @RabbitListener({ queuesToDeclare: '${names}', concurrency: '${workers:2}' }) greet(name: string) {
      return `${this.greeting}, ${name}`;
    }
  }
  const settings = new Map([['names', unique('own')]]);
  const template = await listen(new Greeter('Hello'), { setting: (key) => settings.get(key) });
  expect(await template.convertSendAndReceive('', settings.get('names')!, 'Ada')).toBe('Hello, Ada');
});

test('beans come from the lookup, by name or by class', async () => {
  class Apology {
    handleError(error: Error) {
      return `sorry: ${error.message}`;
    }
  }
  class Failing {
    @RabbitListener({ queues: '#{work}', errorHandler: Apology }) fail(text: string) {
      throw new Error(text);
    }
  }
  const work = new Queue(unique('own'));
  const beans = new Map<unknown, object>([
    ['work', work],
    [Apology, new Apology()],
  ]);
  const template = await listen(new Failing(), { bean: (token) => beans.get(token), declared: () => [work] });
  expect(await template.convertSendAndReceive('', work.name, 'no')).toBe('sorry: no');
});

test('objects that bind one queue with different keys each get their own, on an exchange declared elsewhere', async () => {
  const [queue, exchange] = [unique('own'), unique('own')];
  class Placed {
    @RabbitListener({ bindings: { queue, exchange, key: '*.placed' } }) on(_text: string) {
      return 'placed';
    }
  }
  class Paid {
    @RabbitListener({ bindings: { queue, exchange, key: '*.paid' } }) on(_text: string) {
      return 'paid';
    }
  }
  const template = await listen([new Placed(), new Paid()], { declared: () => [new TopicExchange(exchange)] });
  for (const event of ['paid', 'paid', 'placed', 'placed'])
    expect(await template.convertSendAndReceive(exchange, `order.${event}`, '')).toBe(event);
});

test('groups by connection, numbers equal ids, and passes over what does not listen or is declared', () => {
  class Worker {
    @RabbitListener({ queuesToDeclare: 'jobs' }) work() {}
    @OnConnection('audit') @RabbitListener({ queuesToDeclare: 'log' }) record() {}
  }
  const worker = new Worker();
  const declared = (connection: string) => (connection === 'audit' ? [new Queue('log', { ttl: 5 })] : []);
  expect(endpointsOf([worker, worker, new Worker(), new Map(), {}], { declared })).toMatchObject([
    {
      connection: 'default',
      topology: [{ name: 'jobs' }],
      endpoints: [{ id: 'Worker.work' }, { id: 'Worker.work#2' }],
    },
    { connection: 'audit', topology: [], endpoints: [{ queues: ['log'] }, { queues: ['log'] }] },
  ]);
});

class Unset {
  @RabbitListener({ queues: '${absent}' }) on() {}
}
class Unrecovered {
  @RabbitListener({ queues: 'q', recoverer: 'absent' }) on() {}
}
class Unreferenced {
  @RabbitListener({ queues: '#{absent}' }) on() {}
}

test.each([
  [new Unset(), 'INVALID_SETTING', /Unset.on\(\) needs the setting 'absent'/],
  [new Unrecovered(), 'NO_SUCH_BEAN', /Unrecovered.on\(\), recoverer: .*'absent'/],
  [new Unreferenced(), 'INVALID_LISTENER', /Unreferenced.on\(\): .*'absent'/],
  [Unset, 'INVALID_LISTENER', /Unset is a class/],
])('says what is wrong with %o', (instance, code, message) => {
  expect(() => endpointsOf(instance)).toThrow(AmqpError);
  expect(() => endpointsOf(instance)).toThrow(
    expect.objectContaining({ code, message: expect.stringMatching(message) }),
  );
});
