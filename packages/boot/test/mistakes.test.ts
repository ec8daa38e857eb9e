import {
  AmqpError,
  Bean,
  BindingBuilder,
  Component,
  ConnectionFactory,
  DirectExchange,
  Header,
  OnConnection,
  Payload,
  PostConstruct,
  Queue,
  QueueBuilder,
  RabbitApplication,
  RabbitHandler,
  RabbitListener,
  RabbitTemplate,
} from 'springhare';
import { expect, it } from 'vitest';
import { run } from './support.js';

class Order {}
const queues = { queuesToDeclare: 'q' };

@Component()
class Needy {
  constructor(readonly order: Order) {}
}
class Failing {
  @PostConstruct() start() {
    throw new TypeError('broken');
  }
}
@RabbitListener(queues)
class NoHandler {}
class NoListener {
  @RabbitHandler() on(_order: Order) {}
}
class NoQueue {
  @RabbitListener({}) on() {}
}
class Misspelt {
  @RabbitListener({ ...queues, prefech: 1 } as never) on() {}
}
class Unset {
  @RabbitListener({ queues: '${orders.queue}' }) on() {}
}
class TwoPayloads {
  @RabbitListener(queues) on(_order: Order, _tenant: string) {}
}
class Nameless {
  @RabbitListener(queues) on(@Header('') _tenant: string) {}
}
@RabbitListener(queues)
class Ambiguous {
  @RabbitHandler() a(_order: Order) {}
  @RabbitHandler() b(_order: Order) {}
}
class SameId {
  @RabbitListener({ ...queues, id: 'x' }) a() {}
  @RabbitListener({ ...queues, id: 'x' }) b() {}
}
class Single {
  @RabbitListener({ ...queues, batch: true }) on(_order: Order) {}
}
class Pattern {
  @RabbitListener({ bindings: { exchange: 'events', key: 'order.*' } }) on() {}
}
class Rivals {
  @RabbitListener({ bindings: { queue: 'q', exchange: 'e', key: 'a' } }) a() {}
  @RabbitListener({ bindings: { queue: 'q', exchange: 'e', key: 'b' }, concurrency: 2 }) b() {}
}
class Elsewhere {
  @Bean() @OnConnection('audit') queue(): Queue {
    return new Queue('q');
  }
}
class Unrecovered {
  @RabbitListener({ ...queues, recoverer: 'absent' }) on() {}
}
@Component()
class LateConverter {
  constructor(readonly template: RabbitTemplate) {}
  toMessage() {}
  fromMessage() {}
}
class OwnFactory {
  @Bean() factory() {
    return new ConnectionFactory();
  }
}
class Unbuilt {
  @Bean() queue() {
    return QueueBuilder.durable('q');
  }
}
class Unkeyed {
  @Bean() binding() {
    return BindingBuilder.bind(new Queue('q')).to(new DirectExchange('e'));
  }
}
class Lazy {
  @RabbitListener(queues) on(@Payload((() => Order) as never) _order: Order) {}
}
@RabbitListener(queues)
class KeyForType {
  @RabbitHandler('order.*' as never) on(_order: Order) {}
}

it.each([
  [Unbuilt, 'INVALID_COMPONENT', /Unbuilt.queue\(\) gives an unfinished builder.*build\(\)/],
  [Unkeyed, 'INVALID_COMPONENT', /Unkeyed.binding\(\) gives an unfinished builder.*with\('key'\)/],
  [Lazy, 'INVALID_LISTENER', /Lazy.on\(\) has a payload type that is no class/],
  [KeyForType, 'INVALID_LISTENER', /KeyForType.on\(\).*routingKey: 'order.\*'/],
  [Needy, 'NO_SUCH_BEAN', /Needy's constructor, parameter 1, wants an Order/],
  [Failing, 'BEAN_CREATION', /Failing.start\(\) failed: broken/],
  [NoHandler, 'INVALID_LISTENER', /NoHandler has @RabbitListener and no handler. Add/],
  [NoListener, 'INVALID_LISTENER', /NoListener.on\(\).*Add @RabbitListener/],
  [NoQueue, 'INVALID_LISTENER', /NoQueue.on\(\).*names no queue/],
  [Misspelt, 'INVALID_OPTION', /Misspelt.on\(\): prefech.*prefetch/],
  [Unset, 'INVALID_SETTING', /Unset.on\(\) needs the setting 'orders.queue'/],
  [TwoPayloads, 'INVALID_LISTENER', /TwoPayloads.on\(\), parameter 2,.*@Header/],
  [Nameless, 'INVALID_LISTENER', /Nameless.on\(\), parameter 1,.*without a name/],
  [Ambiguous, 'AMBIGUOUS_HANDLER', /Ambiguous.a and Ambiguous.b/],
  [SameId, 'INVALID_LISTENER', /SameId.a\(\) and SameId.b\(\) both have the listener id 'x'/],
  [Single, 'INVALID_LISTENER', /Single.on\(\) listens in batches/],
  [Pattern, 'INVALID_LISTENER', /Pattern.on\(\) binds the pattern.*type: 'topic'/],
  [Rivals, 'INVALID_LISTENER', /Rivals.a\(\) and Rivals.b\(\).*its own queue/],
  [Elsewhere, 'INVALID_SETTING', /Elsewhere.queue\(\) is on the connection 'audit'/],
  [Unrecovered, 'NO_SUCH_BEAN', /Unrecovered.on\(\), recoverer:.*'absent'/],
  [OwnFactory, 'INVALID_COMPONENT', /OwnFactory.factory\(\) is a ConnectionFactory.*`rabbitmq`/],
  [LateConverter, 'CIRCULAR_DEPENDENCY', /LateConverter is a message converter/],
])('fails in run, with a code and the place: %o', async (component, code, message) => {
  const error = await run([component]).catch((error) => error);
  expect(error).toBeInstanceOf(AmqpError);
  expect(error).toMatchObject({ code, message: expect.stringMatching(message) });
});

it("keeps the container's error names and causes", async () => {
  await expect(run([Needy])).rejects.toMatchObject({ name: 'NoSuchBeanError' });
  await expect(run([Failing])).rejects.toMatchObject({ name: 'BeanCreationError', cause: expect.any(TypeError) });
  const app = await run([]);
  expect(() => app.get(Order)).toThrow(AmqpError);
});

it('refuses an unknown option and suggests the nearest', async () => {
  await expect(run([], { embeded: true } as never)).rejects.toThrow(/rabbitmq.embeded.*embedded/);
  await expect(run([], {}, { component: [] } as never)).rejects.toThrow(/component is not an option.*components/);
});

it.each([[Order], [[Order]]])('refuses classes in place of options: %o', async (given) => {
  await expect(RabbitApplication.run(given as never)).rejects.toThrow('run({ components');
});
