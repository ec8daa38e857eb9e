import { AmqpConnection, RabbitMQModule, RabbitRPC, RabbitSubscribe } from '@golevelup/nestjs-rabbitmq';
import { type INestApplicationContext, Injectable, Module, type Provider } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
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
import { GuardedAs } from './guard.js';
import { payloadOf } from './peer-payload.js';

function start({ url, noDelay }: Settings, providers: Provider[]): Promise<INestApplicationContext> {
  const connectionManagerOptions = { connectionOptions: { noDelay } };
  @Module({
    imports: [RabbitMQModule.forRoot({ uri: url, prefetchCount: PREFETCH, connectionManagerOptions })],
    providers,
  })
  class Application {}
  return NestFactory.createApplicationContext(Application, { logger: ['error'] });
}

function listen(settings: Settings, handle: (order: Order) => void): Promise<Closable> {
  @Injectable()
  class Orders {
    @GuardedAs(settings)
    @RabbitSubscribe({ queue: settings.queue })
    async onOrder(json: unknown): Promise<void> {
      handle(payloadOf(json, settings));
    }
  }
  return start(settings, [Orders]);
}

function answer(settings: Settings, handle: (order: Order) => Receipt): Promise<Closable> {
  @Injectable()
  class Orders {
    @RabbitRPC({ queue: settings.queue, routingKey: settings.queue })
    async onOrder(json: unknown): Promise<Receipt> {
      return handle(payloadOf(json, settings));
    }
  }
  return start(settings, [Orders]);
}

async function connect(settings: Settings): Promise<Sender> {
  const app = await start(settings, []);
  const amqp = app.get(AmqpConnection);
  const routingKey = settings.queue;
  return {
    send: (order: Order): Promise<boolean> => amqp.publish('', routingKey, order, guarantees()),
    request: (payload: Order): Promise<Receipt> =>
      amqp.request({ exchange: '', routingKey, payload, publishOptions: guarantees('request') }),
    close: (): Promise<void> => app.close(),
  };
}

export default { listen, answer, connect } satisfies Driver;
