import { once } from 'node:events';
import { NestFactory } from '@nestjs/core';
import { RabbitApplication } from 'springhare';
import { Checkout } from './checkout.js';
import { Order } from './orders.js';
import { ShopModule } from './shop.module.js';

const app = await NestFactory.createApplicationContext(ShopModule);
app.enableShutdownHooks();

const parked = once(app.get(RabbitApplication).events, 'parked');
await app.get(Checkout).place(new Order(1), 'acme');
await app.get(Checkout).place(new Order(2), 'a stranger');
await parked;
await app.close();
