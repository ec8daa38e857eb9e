import { NestFactory } from '@nestjs/core';
import { RabbitApplication } from 'springhare';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Checkout, Inventory, ShopModule } from './shop.module.js';

test('Nest providers and Springhare listeners use each other, and stop together', async () => {
  vi.stubEnv('RABBITMQ_URL', undefined);
  onTestFinished(() => void vi.unstubAllEnvs());
  const nest = await NestFactory.createApplicationContext(ShopModule, { logger: false, abortOnError: false });
  const app = nest.get(RabbitApplication);
  try {
    expect(await nest.get(Checkout).reserve(7)).toBe(true);
    expect(await nest.get(Checkout).reserve(7)).toBe(false);
    expect(nest.get(Inventory).stock).toBe(3);
  } finally {
    await nest.close();
  }
  expect(app.health().state).toBe('stopped');
});
