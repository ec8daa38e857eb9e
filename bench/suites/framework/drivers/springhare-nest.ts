import { Injectable, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Payload, RabbitListener } from 'springhare';
import { SpringhareModule } from 'springhare/nest';
import { Order } from '../../shared/order.js';
import { type Closable, type Driver, PREFETCH, type Settings } from './driver.js';
import { GuardedAs } from './guard.js';

function listen(settings: Settings, handle: (order: Order) => unknown): Promise<Closable> {
  const { url, queue, typed } = settings;
  @Injectable()
  class Orders {
    @GuardedAs(settings)
    @RabbitListener({ queues: [queue], prefetch: PREFETCH, concurrency: PREFETCH })
    onOrder(@Payload((typed ? Order : Object) as typeof Order) order: Order): unknown {
      return handle(order);
    }
  }
  @Module({ imports: [SpringhareModule.forRoot({ rabbitmq: { url }, settings: false })], providers: [Orders] })
  class Application {}
  return NestFactory.createApplicationContext(Application, { logger: ['error'] });
}

export default { listen } satisfies Partial<Driver>;
