import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { rabbitTest } from 'springhare/testing/vitest';
import { expect, onTestFinished } from 'vitest';
import { Checkout } from './checkout.js';
import { serveHealth } from './health.js';
import { Warehouse } from './warehouse.js';

const test = rabbitTest({ components: [Checkout, Warehouse] });

test('a service that cannot work is live, and not ready', async ({ rabbit }) => {
  const server = serveHealth(rabbit.app, 0);
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  const status = async (path: string) => (await fetch(`http://127.0.0.1:${port}${path}`)).status;
  expect(await status('/ready')).toBe(200);

  rabbit.faults.blockPublishers();
  const sending = rabbit.get(Checkout).place({ id: 7, cents: 1999 });
  await expect.poll(() => status('/ready')).toBe(503);
  expect(await status('/live')).toBe(200);

  rabbit.faults.unblockPublishers();
  await sending;
  expect(await status('/ready')).toBe(200);
});
