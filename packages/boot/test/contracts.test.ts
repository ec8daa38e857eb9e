import { Parser } from '@asyncapi/parser';
import {
  Bean,
  Binding,
  contract,
  DirectExchange,
  endpointsOf,
  Payload,
  RabbitHandler,
  RabbitListener,
  TopicExchange,
} from 'springhare';
import { expect, it } from 'vitest';
import { z } from 'zod';
import { describeApplication, toAsyncApi, toDefinitions } from '#boot';

class Quote {
  cents = 0;
}

const payload = z.object({ id: z.number() });
const Placed = contract({ name: 'Placed', exchange: 'orders', routingKey: 'order.placed', payload, version: 2 });
const Ask = contract({ name: 'Ask', exchange: 'prices', routingKey: 'quote', payload, reply: Quote });

@RabbitListener({ queuesToDeclare: 'billing' })
class Billing {
  @RabbitHandler(Placed) bill(_order: { id: number }) {}
  @RabbitHandler(Ask) quote(_ask: { id: number }) {
    return new Quote();
  }
}

class Audit {
  @Bean() prices(): DirectExchange {
    return new DirectExchange('prices');
  }

  @RabbitListener({ queuesToDeclare: 'audit' })
  @RabbitHandler({ contract: Placed, bind: false })
  record(_order: { id: number }) {}
}

const describeShop = () => describeApplication({ components: [Billing, Audit], settings: false });

it('gives contracts their exchanges and bindings in the definitions, where a bean decides the type', async () => {
  const { exchanges, bindings } = toDefinitions(await describeShop()) as any;
  expect(exchanges.map(({ name, type }) => `${name} ${type}`).sort()).toEqual(['orders topic', 'prices direct']);
  expect(bindings.map(({ source, routing_key, destination }) => [source, routing_key, destination])).toEqual([
    ['orders', 'order.placed', 'billing'],
    ['prices', 'quote', 'billing'],
  ]);
});

it('gives them to endpointsOf', () => {
  const [{ topology, endpoints }] = endpointsOf(new Billing());
  expect(topology).toContainEqual(new TopicExchange('orders'));
  expect(topology).toContainEqual(
    new Binding({ destination: 'billing', exchange: 'orders', routingKey: 'order.placed' }),
  );
  expect(endpoints[0].handlers.map((handler) => handler.contract)).toEqual([Placed, Ask]);
});

it('describes each contract once in the AsyncAPI document, on its own route and with its reply', async () => {
  const text = JSON.stringify(toAsyncApi(await describeShop()));
  const { diagnostics } = await new Parser().parse(text);
  expect(diagnostics.filter(({ severity }) => severity === 0)).toEqual([]);
  const { channels, operations, components } = JSON.parse(text);
  expect(Object.keys(components.messages)).toEqual(['Placed', 'Ask', 'Ask.reply']);
  expect(components.messages.Placed.headers.properties['x-contract-version'].const).toBe(2);
  expect(components.schemas).toMatchObject({ Placed: { required: ['id'] }, Quote: { properties: { cents: {} } } });
  expect(Object.keys(channels['orders.order.placed'].messages)).toEqual(['Placed']);
  expect(operations.Billing.reply.messages).toEqual([{ $ref: '#/channels/Billing.replies/messages/Ask.reply' }]);
});

it('refuses a contract in @Payload', () => {
  class Wrong {
    @RabbitListener({ queues: 'a' }) bill(@Payload(Placed as any) _order: object) {}
  }
  expect(() => endpointsOf(new Wrong())).toThrow('Give it to @RabbitHandler');
});
