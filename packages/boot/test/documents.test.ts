import { Parser } from '@asyncapi/parser';
import {
  AnonymousQueue,
  Bean,
  Binding,
  Component,
  CustomExchange,
  Declarables,
  DirectExchange,
  Exclude,
  Expose,
  MessageType,
  Payload,
  PostConstruct,
  Queue,
  RabbitHandler,
  RabbitListener,
  RabbitTemplate,
  SendTo,
  Type,
  Value,
} from 'springhare';
import { expect, it } from 'vitest';
import { z } from 'zod';
import { describeApplication, toAsyncApi, toDefinitions } from '#boot';
import { stringifyExactJson } from '#conventions';
import { run } from './support.js';

class Line {
  quantity = 1;
  @Type(() => Line) parts!: Line[];
}

@MessageType('com.example.Order')
class Order {
  @Expose({ name: 'order_id' }) id!: number;
  @Type(() => Date) placedAt!: Date;
  @Type(() => Line) lines!: Line[];
  @Exclude() secret!: string;
}

const Category = z.object({
  name: z.string(),
  get children() {
    return z.array(Category);
  },
});

@Component()
class Topology {
  constructor(readonly template: RabbitTemplate) {}
  @Bean() orders(): DirectExchange {
    return new DirectExchange('orders', { delayed: true });
  }
  @Bean() async unpaid() {
    return new Queue('orders/unpaid', { ttl: 60_000 });
  }
  @Bean() rest(): Declarables {
    const hash = new CustomExchange('shards', 'x-consistent-hash');
    const onward = new Binding({ exchange: 'orders', destination: 'shards', destinationType: 'exchange' });
    return new Declarables(hash, onward, new AnonymousQueue());
  }
}

@RabbitListener({ bindings: { queue: 'orders/unpaid', exchange: 'orders', key: 'placed' } })
class Listeners {
  readonly seen: unknown[] = [];
  @RabbitHandler() @SendTo('amq.topic/checked') check(order: Order) {
    this.seen.push(order);
  }
  @RabbitHandler() note(_text: string) {}
  @RabbitListener({ bindings: { exchange: 'amq.topic', key: 'catalogue.#' } })
  categories(@Payload(Category) _category) {}
}

@Component()
class Database {
  @Value('${database.password}') password!: string;
  @PostConstruct() connect() {
    throw new Error('must not start');
  }
}

// No broker listens on port 1, and none is asked.
const rabbitmq = { url: 'amqp://127.0.0.1:1/shop' };
const describeShop = () =>
  describeApplication({ components: [Topology, Listeners, Database], rabbitmq, settings: false });
const asWritten = (document: object) => JSON.parse(JSON.stringify(document));

it('writes an AsyncAPI document that the official parser accepts, starting no service', async () => {
  const written = asWritten(toAsyncApi(await describeShop(), { title: 'Shop' }));
  const { document, diagnostics } = await new Parser().parse(JSON.stringify(written));
  expect(diagnostics.filter(({ severity }) => severity === 0)).toEqual([]);
  const operations = document!.operations().all();
  expect(operations.map((each) => [each.id(), each.action(), each.channels().all()[0]!.address()])).toEqual([
    ['Listeners', 'receive', 'orders/unpaid'],
    ['Listeners.categories', 'receive', null],
    ['Listeners.check.result', 'send', 'checked'],
  ]);
  expect(written.channels['orders.placed']).toMatchObject({
    bindings: { amqp: { is: 'routingKey', exchange: { name: 'orders', type: 'direct' } } },
    'x-routes-to': [{ channel: 'orders_unpaid' }],
  });
  expect(written.components.schemas['com.example.Order'].properties).toEqual({
    order_id: { type: 'number' },
    placedAt: { type: 'string', format: 'date-time' },
    lines: { type: 'array', items: { $ref: '#/components/schemas/Line' } },
  });
  expect(written.components.schemas.payload.properties.children.items).toEqual({
    $ref: '#/components/schemas/payload',
  });
});

it('writes definitions with the parking queues, and without exclusive queues or passwords', async () => {
  const written = asWritten(toDefinitions(await describeShop(), { delayedPlugin: true }));
  expect(Object.keys(written)).toEqual(['vhosts', 'exchanges', 'queues', 'bindings']);
  const isOwn = (name) => !name.startsWith('springhare.delay.');
  expect(written.queues.map(({ name }) => name).filter(isOwn)).toEqual([
    'orders/unpaid',
    'orders/unpaid.parked',
    'springhare.parked',
  ]);
  expect(written.exchanges).toContainEqual({
    name: 'orders',
    vhost: 'shop',
    type: 'x-delayed-message',
    durable: true,
    auto_delete: false,
    internal: false,
    arguments: { 'x-delayed-type': 'direct' },
  });
  expect(written.bindings.flatMap(({ source, destination }) => (isOwn(source) ? destination : []))).toEqual([
    'shards',
    'orders/unpaid',
  ]);
});

it('writes definitions on which the application runs without declaring', async () => {
  class Worker {
    readonly seen: string[] = [];
    @RabbitListener({ bindings: { queue: 'work', exchange: { name: 'jobs', delayed: true }, key: 'new' } })
    on(text: string) {
      this.seen.push(text);
    }
  }
  const definitions = asWritten(toDefinitions(await describeApplication({ components: [Worker], settings: false })));
  expect(definitions.queues.map(({ name }) => name)).toContain('springhare.delay.due.exchange.jobs');
  const guest = {
    users: [{ name: 'guest', password: 'guest', tags: [] }],
    permissions: [{ user: 'guest', vhost: '/', configure: '^$', write: '.*', read: '.*' }],
  };
  const app = await run([Worker], {
    declare: false,
    embedded: { delayedExchange: false, definitions: { ...definitions, ...guest } },
  });
  await app.get(RabbitTemplate).convertAndSend('jobs', 'new', 'later', { delay: 3 });
  await expect.poll(() => app.get(Worker).seen).toEqual(['later']);
});

it('writes the arguments of definitions with all their digits', async () => {
  class Topology {
    @Bean() all() {
      const args = { id: 9007199254740993n, rate: { '!': 'double', value: 2 } };
      const binding = new Binding({ exchange: 'amq.headers', destination: 'q', arguments: args });
      return new Declarables(new Queue('q', { arguments: { 'x-max-length-bytes': 2 ** 60 } }), binding);
    }
  }
  const text = stringifyExactJson(
    toDefinitions(await describeApplication({ components: [Topology], settings: false })),
  );
  expect(text).toContain('"x-max-length-bytes":1152921504606846976');
  expect(text).toContain('{"id":9007199254740993,"rate":2.0}');
});
