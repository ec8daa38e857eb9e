import { Controller, Logger, Module, type Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import {
  ClientProxyFactory,
  Ctx,
  EventPattern,
  MessagePattern,
  Payload,
  RmqContext,
  type RmqOptions,
  RmqRecord,
  Transport,
} from '@nestjs/microservices';
import { lastValueFrom } from 'rxjs';
import type { Order } from '../../shared/order.js';
import {
  type Closable,
  type Driver,
  guarantees,
  PREFETCH,
  type Receipt,
  type Sender,
  type Settings,
} from './driver.js';
import { payloadOf } from './peer-payload.js';

const PATTERN = 'order';

Logger.overrideLogger(['error']);

function transport({ url, queue, noDelay }: Settings, noAck: boolean): RmqOptions {
  const socketOptions = { connectionOptions: { noDelay } };
  return {
    transport: Transport.RMQ,
    options: { urls: [url], queue, queueOptions: { durable: true }, prefetchCount: PREFETCH, noAck, socketOptions },
  };
}

async function start(settings: Settings, controller: Type): Promise<Closable> {
  @Module({ controllers: [controller] })
  class Application {}
  const app = await NestFactory.createMicroservice(Application, transport(settings, false));
  await app.listen();
  return app;
}

function serving(
  pattern: MethodDecorator,
): (settings: Settings, handle: (order: Order) => unknown) => Promise<Closable> {
  return (settings: Settings, handle: (order: Order) => unknown): Promise<Closable> => {
    @Controller()
    class Orders {
      @pattern
      async onOrder(@Payload() json: unknown, @Ctx() context: RmqContext): Promise<unknown> {
        const result = handle(payloadOf(json, settings));
        context.getChannelRef().ack(context.getMessage());
        return result;
      }
    }
    return start(settings, Orders);
  };
}

async function connect(settings: Settings): Promise<Sender> {
  const client = ClientProxyFactory.create(transport(settings, true));
  await client.connect();
  return {
    send: (order: Order): Promise<unknown> => lastValueFrom(client.emit(PATTERN, new RmqRecord(order, guarantees()))),
    request: (order: Order): Promise<Receipt> =>
      lastValueFrom(client.send(PATTERN, new RmqRecord(order, guarantees('request')))),
    close: async (): Promise<void> => client.close(),
  };
}

export default {
  listen: serving(EventPattern(PATTERN)),
  answer: serving(MessagePattern(PATTERN)),
  connect,
  wrap: (data: Order): unknown => ({ pattern: PATTERN, data }),
} satisfies Driver;
