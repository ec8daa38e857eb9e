import { Injectable, Scope, UseGuards } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { defer } from 'rxjs';
import {
  Database,
  RabbitHandler,
  RabbitListener,
  RabbitTemplate,
  Saga,
  SagaTimeout,
  Scheduled,
  Scheduler,
  StartsSaga,
  Transactional,
} from 'springhare';
import { expect, test } from 'vitest';
import { Order, start } from './support.js';

const DATABASE = { database: { embedded: true } };

test('the outbox, schedules, jobs and sagas work, and a global guard checks only what has a sender', async () => {
  const log = [];
  @Injectable()
  class Checkout {
    constructor(
      private readonly db: Database,
      private readonly rabbit: RabbitTemplate,
      private readonly scheduler: Scheduler,
    ) {}

    onModuleInit() {
      return this.db.query('create table orders (id int primary key)');
    }

    @Transactional() async place(order: Order) {
      await this.rabbit.convertAndSend('', 'saga', order);
      await this.scheduler.schedule('', 'unpaid', order, { delay: 1000 });
      await this.db.query('insert into orders values ($1)', [order.id]);
    }

    @Transactional()
    @UseGuards({ canActivate: () => log.push('own guard') > 0 })
    @RabbitListener({ queuesToDeclare: 'unpaid', inbox: true })
    async unpaid(_order: Order) {
      log.push('unpaid');
    }

    @Scheduled({ fixedRate: 3_600_000 }) hourly() {
      log.push('tick');
    }
  }
  @Injectable({ scope: Scope.REQUEST })
  @Saga({ queuesToDeclare: 'saga', key: (order) => order.id })
  class Fulfilment {
    name = 'saga';
    @StartsSaga() @RabbitHandler() begin(_order: Order, saga) {
      log.push(this.name);
      return defer(async () => saga.startTimeout('late', 2000));
    }
    @SagaTimeout() late() {
      log.push(`late ${this.name}`);
    }
  }
  const guard = { provide: APP_GUARD, useValue: { canActivate: () => log.push('guard') > 0 } };
  const rabbit = await start([Checkout, Fulfilment, guard], DATABASE);
  await rabbit.get(Checkout).place(new Order(1));
  await expect(rabbit.get(Checkout).place(new Order(1))).rejects.toThrow(/duplicate key/);
  await rabbit.clock.advance(3_600_000);
  expect(log.filter((entry) => entry !== 'tick')).toEqual([
    'guard',
    'saga',
    'guard',
    'own guard',
    'unpaid',
    'late saga',
  ]);
  expect(log).toContain('tick');
}, 120_000);
