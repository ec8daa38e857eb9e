// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are placeholders.
// biome-ignore-all lint/suspicious/noThenProperty: data may have one.
// biome-ignore-all lint/suspicious/noExplicitAny: users' programs have it.
import type { StandardSchemaV1 } from '@standard-schema/spec';
import {
  Ack,
  type Acknowledgment,
  type AmqpTemplate,
  type Contract,
  contract,
  Header,
  Headers,
  Message,
  type MessageProperties,
  Payload,
  type PayloadInputOf,
  type PayloadOf,
  type PayloadType,
  Queue,
  RabbitHandler,
  type RabbitHandlerOptions,
  RabbitListener,
  type RabbitListenerOptions,
  RawMessage,
  type ReplyOf,
  TopicExchange,
} from 'springhare';
import type { RabbitTest } from 'springhare/testing';
import * as v from 'valibot';
import { z } from 'zod';
import { GetQuote, loadOrder, Order, OrderPlaced, OrderShipped, Refund, rabbit, Signup } from './shared.js';

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
const route = { name: 'Some', exchange: new TopicExchange('orders'), routingKey: 'order' };
const Text = contract({ ...route, payload: String, reply: Number });
const List = contract({ ...route, payload: [Order], reply: z.void() });
const Anything = contract({ ...route, payload: Object });
const Valibot = contract({
  ...route,
  payload: v.object({ at: v.date() }),
  version: 2,
  upgrade: async (old) => ({ at: old.time }),
});
contract({ ...route, payload: Order, version: 2, upgrade: (old: { id: number }) => ({ ...old, total: 0 }) });
contract({
  ...route,
  payload: Signup,
  version: 2,
  upgrade: (old: { email: string }) => ({ ...old, plan: 'pro' as const }),
});

export const types: [
  Same<PayloadOf<typeof OrderPlaced>, { id: number; at: Date; note: string }>,
  Same<PayloadInputOf<typeof OrderPlaced>, { id: number; at: string; note?: string | undefined }>,
  Same<PayloadOf<typeof OrderShipped>, Order>,
  Same<ReplyOf<typeof GetQuote>, { price: number }>,
  Same<[PayloadOf<typeof Text>, ReplyOf<typeof Text>], [string, number]>,
  Same<PayloadOf<typeof List>, Order[]>,
  Same<PayloadOf<typeof Anything>, unknown>,
  Same<PayloadOf<typeof Valibot>, { at: Date }>,
] = [true, true, true, true, true, true, true, true];

export async function sends<T, C extends Contract>(
  template: AmqpTemplate,
  some: T,
  given: C,
  input: PayloadInputOf<C>,
) {
  await rabbit.publish(OrderPlaced, { id: 7, at: '2026-01-01' }, { delay: 1000 });
  await template.publish(OrderShipped, await loadOrder());
  await rabbit.publish(OrderShipped, { id: 7, total: 1 });
  await rabbit.publish(List, [new Order()]);
  await rabbit.publish(Anything, null);
  await rabbit.publish(given, input);
  (await rabbit.request(GetQuote, { sku: 'chair' }, { timeout: 1 })).price.toFixed();
  for (const payload of [null, 1, 'text', { then: 'later' }]) await rabbit.convertAndSend('a', payload);
  await rabbit.convertAndSend('a', some);
  await rabbit.convertAndSend('a', some as unknown, (message) => message);
  await template.convertAndSend('a', 'b', some as any, { delay: 1 });
  await rabbit.convertAndSend('a', 'b', { some, total: () => 1 });
  (await rabbit.convertSendAndReceive<Order>('a', some)).isLarge();
  (await rabbit.convertSendAndReceive('a', 'b', some, { type: Order })).isLarge();
  const send: (exchange: string, key: string, payload: unknown) => Promise<void> = rabbit.convertAndSend.bind(rabbit);
  return send;
}

export async function expectations(test: RabbitTest) {
  (await test.expectSent(OrderPlaced)).payload.at.trim();
  (await test.expectHandled(OrderPlaced)).payload.at.getTime();
  (await test.expectFailure(OrderPlaced)).payload.at.getTime();
  await test.expectHandled({ contract: OrderPlaced, where: ({ at }) => at.getTime() > 0, times: 1 });
  test.sent({ contract: OrderPlaced, where: ({ at }) => at.trim() === '' });
  test.parked(Order)[0]?.payload.isLarge();
}

class Envelope<T> {
  content!: T;
}

class Marker {}
type Special = (Order & { kind: 'rush' }) | (Order & { kind: 'gift' });

export class Handlers {
  @RabbitHandler(Marker) marked(_order: Order) {}
  @RabbitHandler(Order) subclasses(_order: Special) {}
  @RabbitHandler(OrderPlaced) whole(_order: PayloadOf<typeof OrderPlaced>): void {}
  @RabbitHandler(OrderPlaced) part({ id }: { id: number }, @Header('a') _a: string) {
    return id;
  }
  @RabbitHandler(OrderPlaced) batch(_orders: readonly PayloadOf<typeof OrderPlaced>[]) {}
  @RabbitHandler({ contract: OrderShipped, bind: false }) second(@Header('a') _a: string, _order: Order) {}
  @RabbitHandler(OrderShipped) nothing() {}
  @RabbitHandler(OrderShipped) raw(@RawMessage() _message: Message, @Header('a') _a: string) {}
  @RabbitHandler(GetQuote) async quote(_ask: PayloadOf<typeof GetQuote>) {
    return { price: '5' };
  }
  @RabbitHandler(List) list(_orders: Order[]) {}

  @RabbitHandler(Order) protected hidden(@Ack() _ack: Acknowledgment, _order: Order) {}
  @RabbitHandler(Order) orders(_orders: Order[], _messages: Message[]) {}
  @RabbitHandler(Order) either(_order?: Order | Refund) {}
  @RabbitHandler(Order) loose(_order: unknown, @Headers() _all: { tenant: string }) {}
  @RabbitHandler(Order) untyped(_order: any) {}
  @RabbitHandler(Order) properties(_properties: MessageProperties, _signal: AbortSignal) {}
  @RabbitHandler(Order) header(@Header('a') _a: string | undefined) {}
  @RabbitHandler(Order) headers(@Headers() _all: Record<string, unknown>) {}
  @RabbitHandler(Order) twoHeaders(@Header('a') _a: string, @Header('b') _b: number) {}
  @RabbitHandler([Order]) listed(@Header('a') _a: string, _orders: readonly Order[]) {}
  @RabbitHandler([String]) words(_words: string[]) {}
  @RabbitHandler(String) text(_text: string) {}
  @RabbitHandler(String) texts(_texts: string[]) {}
  @RabbitHandler(String) word(_word: 'on' | 'off') {}
  @RabbitHandler(Number) count(_count: number) {}
  @RabbitHandler(Boolean) flag(_flag: boolean) {}
  @RabbitHandler(Buffer) bytes(_bytes: Buffer) {}
  @RabbitHandler(Uint8Array) view(_bytes: Uint8Array) {}
  @RabbitHandler(Date) date(_date: Date) {}
  @RabbitHandler(Object) object(_any: { id: number }) {}
  @RabbitHandler(Object) objectAsText(_any: string) {}
  @RabbitHandler([Object]) objects(_any: { id: number }[]) {}
  @RabbitHandler(Array) array(_any: number[]) {}
  @RabbitHandler(Map) map(_any: Map<string, Order>) {}
  @RabbitHandler(Set) set(_any: ReadonlySet<Order>) {}
  @RabbitHandler(Envelope) generic(_envelope: Envelope<Order>) {}
  @RabbitHandler(Envelope) generics(_envelopes: Envelope<Order>[]) {}
  @RabbitHandler(Message) message(_message: Message) {}
  @RabbitHandler(Signup) schema(_signup: z.output<typeof Signup>) {}
  @RabbitHandler(z.unknown()) vague(_order: Order) {}
  @RabbitHandler(z.union([Signup, z.string()])) union(_either: z.output<typeof Signup> | string) {}
  @RabbitHandler({ type: Object, schema: Signup, routingKey: '${key}' }) both(_signup: { email: string }) {}
  @RabbitHandler({ isDefault: true }) rest(_any: Refund) {}
  @RabbitHandler() declared(_order: Order) {}

  parameter(@Payload(Order) _order: Order) {}
  later(@Header('a') _a: string, @Payload({ schema: Signup }) _signup: z.output<typeof Signup>) {}
  protected secret(@Header('a') _a: string, @Payload([Order]) _orders: Order[]) {}
  primitive(@Payload(String) _text: string) {}
  anything(@Payload(Object) _order: Order) {}
  unnamed(@Payload() _order: Order) {}
}

export function wrapped<T, Options extends RabbitListenerOptions>(
  options: Options,
  type: PayloadType<T>,
  only: new () => T,
  schema: StandardSchemaV1<unknown, T>,
  more: RabbitHandlerOptions,
) {
  @RabbitListener(options)
  @RabbitListener({ ...options, concurrency: 2 })
  class Listener {
    @RabbitHandler(type) byType(_payload: T) {}
    @RabbitHandler(only) byClass(_payload: T) {}
    @RabbitHandler(only) batch(_payloads: T[]) {}
    @RabbitHandler(schema) bySchema(_payload: T) {}
    @RabbitHandler(more) byOptions(_payload: T) {}
    parameter(@Payload(only) _payload: T) {}
  }
  return Listener;
}

export const asValues: [MethodDecorator, ParameterDecorator, ClassDecorator] = [
  RabbitHandler(Order),
  Payload(Order),
  RabbitListener({ queues: 'a' }),
];

enum Mode {
  Manual = 'manual',
}
declare const setting: string;
declare const annotated: RabbitListenerOptions;
const held = { queuesToDeclare: ['tasks'], ackMode: 'manual', retry: { maxAttempts: 5 } };

RabbitListener(held);
RabbitListener({ ...held, prefetch: 1 });
RabbitListener(annotated);
RabbitListener(JSON.parse(setting));
RabbitListener({ queues: '${queue:a}', ackMode: '${mode:auto}', concurrency: '${workers}', transacted: '${tx:false}' });
RabbitListener({ queues: ['a', new Queue('b')], ackMode: 'MANUAL', concurrency: '10', autoStartup: 'false' });
RabbitListener({ queues: 'a', ackMode: Mode.Manual, stallTimeout: 'PT5M', batch: 'true', prefetch: undefined });
RabbitListener({ queues: 'a', ackMode: setting, batch: { timeout: `${setting}s` }, retry: { initialInterval: '5s' } });
RabbitListener({
  queuesToDeclare: [new Queue('a'), 'b', { name: 'c', ttl: '${ttl}', arguments: { 'x-any': 'thing' } }],
});
RabbitListener({
  bindings: [
    { queue: { deadLetterExchange: new TopicExchange('d') }, exchange: { name: 'e', type: 'topic' }, key: ['a'] },
  ],
});
RabbitListener({ bindings: { exchange: new TopicExchange('e'), arguments: { 'x-match': 'all' } }, recoverer: 'bean' });
RabbitListener({
  queues: 'a',
  errorHandler: { handleError: (_error, { attempt }) => attempt.toFixed() },
  stages: [{ handle: (_context, next) => next() }, 'bean'],
});

export function Composed(): MethodDecorator {
  return (target, member, descriptor) => RabbitHandler(Order)(target, member, descriptor);
}

export class Bytes {
  @RabbitHandler(Uint8Array) store(_bytes: Buffer): void {}
}
