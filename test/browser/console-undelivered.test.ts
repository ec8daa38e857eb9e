import { expect, test } from 'vitest';
import { button, textOf, textsOf, useConsole } from './support/console.js';

const broker = useConsole();

test('shows a delayed message that waits for room, and replays one that reached no queue', async () => {
  const { channel } = broker;
  await channel.assertExchange('later', 'x-delayed-message', { arguments: { 'x-delayed-type': 'direct' } });
  await channel.assertQueue('crowded', { maxLength: 0, arguments: { 'x-overflow': 'reject-publish' } });
  await channel.bindQueue('crowded', 'later', 'refused');
  for (const key of ['refused', 'lost']) channel.publish('later', key, Buffer.from(key), { headers: { 'x-delay': 1 } });
  await channel.waitForConfirms();

  await textOf((await broker.open('#/delayed')).locator('.due')).toContain('waits for room in crowded');

  const page = await broker.open('#/parked');
  await textOf(page.locator('.message')).toMatch(/undelivered.*exchange 'later' for routing key 'lost'/);
  await channel.assertQueue('found');
  await channel.bindQueue('found', 'later', 'lost');
  await button(page, 'Replay').click();
  await textsOf(page.locator('.preview')).toEqual([]);
  expect(await broker.depth('found')).toBe(1);
});
