import { Injectable, ValidationPipe } from '@nestjs/common';
import { APP_PIPE } from '@nestjs/core';
import { IsInt, Min } from 'class-validator';
import { contract, RabbitHandler, RabbitListener, Transform } from 'springhare';
import { expect, test } from 'vitest';
import { ask, Order, QUEUE, send, start } from './support.js';

class Price {
  @Transform(({ value }) => value * 100, { toClassOnly: true }) @Min(1) cents: number;
  @IsInt() page: number;
}

const Placed = contract({ name: 'Placed', exchange: 'orders', routingKey: 'placed', payload: Order });

@Injectable()
@RabbitListener(QUEUE)
class Listener {
  taken = [];
  @RabbitHandler({ isDefault: true }) price(price: Price) {
    this.taken.push(price);
  }
  @RabbitHandler(Placed) place(order: Order) {
    this.taken.push(order);
  }
}

const options = { transform: true, whitelist: true, transformOptions: { enableImplicitConversion: true } };
const providers = [Listener, { provide: APP_PIPE, useValue: new ValidationPipe(options) }];

test('a ValidationPipe converts a class once, with its own options, whatever class the sender names', async () => {
  const rabbit = await start(providers);
  const sent = { cents: 5, page: '2', admin: true };
  await ask(rabbit, sent);
  await ask(rabbit, Object.assign(new Price(), sent));
  const expected = Object.assign(new Price(), { cents: 500, page: 2 });
  expect(rabbit.get(Listener).taken).toStrictEqual([expected, expected]);
  await send(rabbit, { cents: 0, page: 1 });
  await rabbit.expectParked({ error: 'ValidationPipe refused the message: cents must not be less than 1' });
});

test("it strips nothing from a contract's payload", async () => {
  const rabbit = await start(providers);
  await rabbit.template.publish(Placed, new Order(7));
  await rabbit.expectHandled();
  expect(rabbit.get(Listener).taken).toStrictEqual([new Order(7)]);
});
