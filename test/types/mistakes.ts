// The text after each directive is part of the compiler's message.
import {
  type AmqpTemplate,
  contract,
  Header,
  Headers,
  Payload,
  type PayloadOf,
  RabbitHandler,
  RabbitListener,
} from 'springhare';
import type { RabbitTest } from 'springhare/testing';
import { z } from 'zod';
import { GetQuote, loadOrder, Order, OrderPlaced, OrderShipped, Refund, rabbit, Signup } from './shared.js';

export async function sends(template: AmqpTemplate, test: RabbitTest) {
  // @ts-expect-error 'string' is not assignable to type 'number'
  await rabbit.publish(OrderPlaced, { id: '7', at: '' });
  // @ts-expect-error 'at' is missing
  await rabbit.publish(OrderPlaced, { id: 7 });
  // @ts-expect-error 'Date' is not assignable to type 'string'
  await template.publish(OrderPlaced, { id: 7, at: new Date() });
  // @ts-expect-error 'nte' does not exist
  await rabbit.publish(OrderPlaced, { id: 7, at: '', nte: '' });
  // @ts-expect-error 'Refund' is missing
  await rabbit.publish(OrderShipped, new Refund());
  // @ts-expect-error 'dely' does not exist
  await rabbit.publish(OrderShipped, new Order(), { dely: 1000 });
  // @ts-expect-error 'cost' does not exist
  (await rabbit.request(GetQuote, { sku: 'chair' })).cost;
  // @ts-expect-error 'trim' does not exist on type 'number'
  (await rabbit.request(GetQuote, { sku: 'chair' })).price.trim();
  // @ts-expect-error 'reply'
  await rabbit.request(OrderShipped, new Order());
  // @ts-expect-error await it first
  await rabbit.publish(OrderShipped, loadOrder());
  // @ts-expect-error await it first
  await rabbit.convertAndSend('orders', loadOrder());
  // @ts-expect-error await it first
  await template.convertAndSend('orders', 'placed', loadOrder(), { delay: 1 });
  // @ts-expect-error await it first
  await rabbit.convertSendAndReceive('orders', 'placed', loadOrder());
  // @ts-expect-error 'sku' does not exist
  (await test.expectHandled(OrderPlaced)).payload.sku;
}

const route = { name: 'Wrong', exchange: 'orders', routingKey: 'order' };
// @ts-expect-error 'verison' does not exist
contract({ ...route, payload: Order, verison: 2 });
// @ts-expect-error 'Shape'
contract({ ...route, payload: { id: z.number() } });
// @ts-expect-error '{ mail: string; }' is not assignable
contract({ ...route, payload: Signup, version: 2, upgrade: (old: { mail: string }) => old });

export class Handlers {
  // @ts-expect-error No parameter of the method takes the payload
  @RabbitHandler(OrderPlaced) otherContract(_quote: PayloadOf<typeof GetQuote>) {}
  // @ts-expect-error No parameter of the method takes the payload
  @RabbitHandler(OrderPlaced) input(_order: { id: number; at: string }) {}
  // @ts-expect-error No parameter of the method takes the payload
  @RabbitHandler({ contract: OrderPlaced, bind: false }) scalar(_id: number, @Header('a') _a: string) {}
  // @ts-expect-error No parameter of the method takes the payload
  @RabbitHandler(OrderPlaced) withHeaders(_refund: Refund, @Headers() _all: Record<string, unknown>) {}
  // @ts-expect-error does not return the contract's reply
  @RabbitHandler(GetQuote) async reply(_ask: PayloadOf<typeof GetQuote>) {
    return { price: 5 };
  }
  // @ts-expect-error does not return the contract's reply
  @RabbitHandler(GetQuote) silent(_ask: PayloadOf<typeof GetQuote>) {}
  // @ts-expect-error No parameter of the method takes the payload
  @RabbitHandler(Order) otherClass(_refund: Refund) {}
  // @ts-expect-error No parameter of the method takes the payload
  @RabbitHandler(Order) text(_order: string) {}
  // @ts-expect-error No parameter of the method takes the payload
  @RabbitHandler({ type: Order, routingKey: 'a' }) byOption(@Header('a') _a: string, _refund: Refund) {}
  // @ts-expect-error No parameter of the method takes the payload
  @RabbitHandler([Order]) list(_refunds: Refund[]) {}
  // @ts-expect-error No parameter of the method takes the payload
  @RabbitHandler(Signup) schema(_order: Order) {}
  // @ts-expect-error No parameter of the method takes the payload
  @RabbitHandler({ type: Object, schema: Signup }) schemaOption(_signup: { email: number }) {}
  // @ts-expect-error No parameter of the method takes the payload
  @RabbitHandler(Order) more(_order: Order & { rush: boolean }) {}
  // @ts-expect-error The parameter does not take the payload
  parameter(@Payload(Order) _refund: Refund) {}
  // @ts-expect-error The parameter does not take the payload
  second(@Header('a') _a: string, @Payload(Signup) _order: Order) {}
  // @ts-expect-error 'routingkey' does not exist
  @RabbitHandler({ routingkey: 'a' }) misspelt(_order: Order) {}
}

// @ts-expect-error ackMode cannot be 'manaul'
RabbitListener({ queues: 'a', ackMode: 'manaul' });
// @ts-expect-error 'concurency' does not exist
RabbitListener({ queues: 'a', concurency: 5 });
// @ts-expect-error concurrency cannot be 'ten'
RabbitListener({ queues: 'a', concurrency: 'ten' });
// @ts-expect-error is not assignable
RabbitListener({ queues: 'a', concurrency: true });
// @ts-expect-error transacted cannot be 'ture'
RabbitListener({ queues: 'a', transacted: 'ture' });
// @ts-expect-error 'maxAtempts' does not exist
RabbitListener({ queues: 'a', retry: { maxAtempts: 5 } });
// @ts-expect-error retry.maxAttempts cannot be 'many'
RabbitListener({ queues: 'a', retry: { maxAttempts: 'many' } });
// @ts-expect-error batch.size cannot be 'big'
RabbitListener({ queues: 'a', batch: { size: 'big' } });
// @ts-expect-error queuesToDeclare.durable cannot be 'always'
RabbitListener({ queuesToDeclare: [{ name: 'a', durable: 'always' }] });
// @ts-expect-error ackMode cannot be 'manaul'
RabbitListener({ queues: 'a', ackMode: 'manaul', errorHandler: { handleError: (error) => error } });

const held = { queues: 'a', retry: { blocking: false, maxAtempts: 5 } };
// @ts-expect-error retry.maxAtempts is not an option
RabbitListener(held);
