import { Queue } from 'springhare';
import { expect, test } from 'vitest';
import { connect } from '../contract/client/setup.js';
import { answer, button, complete, textOf, textsOf, useConsole } from './support/console.js';

const broker = useConsole();
const fail = () => {
  throw new Error('out of stock');
};

test('lists, delivers and cancels a delay to a plain queue, and a retry', async () => {
  const { admin, template, listen } = connect(broker.target.url);
  await admin.declare(new Queue('reminders'), new Queue('retried'));
  let calls = 0;
  await listen('retried', () => calls++ || fail(), {
    retry: { blocking: false, initialInterval: 600_000, maxInterval: 600_000 },
  });
  await template.convertAndSend('retried', 'again');
  await template.convertAndSend('', 'reminders', 'wanted', { delay: 3_600_000 });
  await template.convertAndSend('', 'reminders', 'unwanted', { delay: 7_200_000 });
  const page = await broker.open('#/delayed');
  await textOf(page.locator('.due')).toMatch(/^retry in \d+ min.*\nin (59 min|1 h).*\nin [12] h/);
  await button(page.locator('.message', { hasText: 'unwanted' }), 'Cancel').click();
  await complete(page, 'Cancel the message');
  for (const left of [['again', 'wanted'], ['wanted']]) {
    await textsOf(page.locator('.preview')).toEqual(left);
    await button(page, 'Deliver now').first().click();
  }
  await expect.poll(() => calls).toBe(2);
  await expect.poll(() => broker.depth('reminders')).toBe(1);
  expect(await broker.bodies('reminders')).toEqual(['wanted']);
});

test('lists and replays a dead letter, with its first exchange, key and time', async () => {
  const { channel } = broker;
  await channel.assertExchange('dlx', 'fanout');
  await channel.assertQueue('graveyard');
  await channel.bindQueue('graveyard', 'dlx', '');
  await channel.assertQueue('work', { deadLetterExchange: 'dlx', deadLetterRoutingKey: 'dead' });
  await channel.bindQueue('work', 'amq.direct', 'placed');
  channel.publish('amq.direct', 'placed', Buffer.from('order'));
  channel.reject((await channel.get('work')) as any, false);
  await expect.poll(() => broker.depth('graveyard')).toBe(1);
  const page = await broker.open('#/parked');
  await textOf(page.locator('.mark')).toMatch(/\d\d:\d\d:\d\d/);
  await page.locator('.summary').click();
  await textOf(page.locator('.facts')).toMatch(/^Exchangeamq.directRouting keyplacedFailed onwork/);
  await button(page, 'Replay').click();
  await page.getByText('Replayed 1 message').waitFor();
  expect(await broker.bodies('work')).toEqual(['order']);
});

test("does not list a queue's first parked message as unroutable", async () => {
  const { admin, template, listen, holds } = connect(broker.target.url);
  await admin.declare(new Queue('first'));
  await listen('first', fail, { retry: { maxAttempts: 1 } });
  await template.convertAndSend('first', 'x');
  await holds('first.parked', 1);
  await (await broker.open('#/unroutable')).getByText('None was seen in /').waitFor();
});

test('names a misspelt property, and says what is wrong with a negative TTL', async () => {
  await broker.channel.assertQueue('typed');
  const page = await broker.open('#/queues/%2F/typed');
  await button(page, 'Publish').click();
  await answer(page, 'Publish', { Properties: 'messageId = abc' });
  await textOf(page.getByRole('alert')).toContain('Write it as message_id');
  expect(await broker.depth('typed')).toBe(0);

  await broker.open('#/queues');
  await button(page, 'New queue').click();
  await answer(page, 'Declare', { Name: 'ttl', Arguments: 'x-message-ttl = -5' });
  await textOf(page.getByRole('alert')).toMatch(/'x-message-ttl'.*must not be negative, and is -5/);
});

test('copies all of a long body', async () => {
  const body = `${'é'.repeat(60_000)}end`;
  await broker.channel.assertQueue('long');
  await broker.fill('long', [body]);
  const page = await broker.open('#/queues/%2F/long?tab=messages', {
    permissions: ['clipboard-read', 'clipboard-write'],
  });
  await page.locator('.summary').click();
  await button(page, 'Copy the body').click();
  await page.getByText('Copied the body.').waitFor();
  expect(await page.evaluate('navigator.clipboard.readText()')).toBe(body);
});

test('says that a message has gone, and may have been handled', async () => {
  await broker.channel.assertQueue('gone.parked');
  await broker.fill('gone.parked', ['x']);
  const page = await broker.open('#/parked?queue=gone.parked');
  await button(page, 'Discard').click();
  await broker.channel.purgeQueue('gone.parked');
  await answer(page, 'Discard');
  await textOf(page.getByRole('alert')).toContain('no longer parked, and may have been replayed and handled');

  await broker.channel.assertExchange('later', 'x-delayed-message', { arguments: { 'x-delayed-type': 'fanout' } });
  broker.channel.publish('later', '', Buffer.from('x'), { headers: { 'x-delay': 3_600_000 } });
  await broker.open('#/delayed');
  await button(page, 'Cancel').click();
  await broker.api('DELETE', `/springhare/delayed/%2F/${(await broker.read('/springhare/delayed/%2F')).items[0].id}`);
  await answer(page, 'Cancel the message');
  await textOf(page.getByRole('alert')).toContain('no longer waiting. It may have been delivered and handled');
});

test('names the vhost that has no backlog', async () => {
  await broker.api('PUT', '/vhosts/calm', {});
  await broker.api('PUT', '/queues/calm/q', {});
  await textOf((await broker.open('#/?vhost=calm')).locator('main')).toMatch(
    /cover every virtual host.*No backlog in calm/,
  );
});

test('traces what would really happen', async () => {
  const { channel } = broker;
  await channel.assertQueue('full', { maxLength: 0, arguments: { 'x-overflow': 'reject-publish' } });
  await channel.assertQueue('open');
  await channel.assertExchange('inner', 'fanout', { internal: true });
  await channel.assertExchange('slow', 'x-delayed-message', { arguments: { 'x-delayed-type': 'fanout' } });
  for (const exchange of ['inner', 'slow']) await channel.bindQueue('open', exchange, '');
  for (const [query, expected, copies] of [
    ['key=full', /no queue.*full is full, and refuses it/s, 0],
    ['exchange=inner', /no queue.*is internal/, 0],
    ['exchange=slow&headers=x-delay=60000', /would first wait 1 min.*gets a copy in 1 min/s, 1],
    ['key=open&headers=x-delay=60000', /the broker ignores x-delay.*gets a copy/s, 1],
  ] as const) {
    const page = await broker.open(`#/trace?${query}`);
    await textOf(page.locator('main')).toMatch(expected);
    expect(await page.getByText('gets a copy').count()).toBe(copies);
  }
});

test('draws every link of 36 queues with 12 keys each, and a broken link as broken', async () => {
  await broker.api('PUT', '/vhosts/dense', {});
  const queues = Array.from({ length: 36 }, (_, n) => ({
    name: `q${n}`,
    arguments: n ? {} : { 'x-dead-letter-exchange': 'deleted' },
  }));
  const bindings = queues.flatMap(({ name }) =>
    Array.from({ length: 12 }, (_, key) => ({
      source: 'amq.direct',
      destination: name,
      destination_type: 'queue',
      routing_key: `k${key}`,
    })),
  );
  await broker.api('POST', '/definitions/dense', { queues, bindings });
  const page = await broker.open('#/topology?vhost=dense');
  await textsOf(page.locator('.edge-label.idle')).toEqual(Array(36).fill('k0 +11'));
  await textOf(page.locator('.node.tone-bad')).toBe('deleteddoes not exist');
  expect(await page.locator('.edge.broken').count()).toBe(1);
});
