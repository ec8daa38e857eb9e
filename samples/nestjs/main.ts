import { NestFactory } from '@nestjs/core';
import { Checkout, ShopModule } from './shop.module.js';

const nest = await NestFactory.createApplicationContext(ShopModule, { logger: ['error', 'warn'] });
nest.enableShutdownHooks();
for (const quantity of [7, 7]) console.log(`Reserve ${quantity}:`, await nest.get(Checkout).reserve(quantity));
await nest.close();
