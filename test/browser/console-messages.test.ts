import { expect, test } from 'vitest';
import { answer, button, complete, textOf, textsOf, useConsole } from './support/console.js';

const broker = useConsole();

async function route(exchange, type, queue, key, options = {}) {
  await broker.channel.assertExchange(exchange, type, options);
  await broker.channel.assertQueue(queue);
  await broker.channel.bindQueue(queue, exchange, key);
}

async function publish(exchange, key, bodies, options = {}) {
  for (const body of bodies) broker.channel.publish(exchange, key, Buffer.from(body), options);
  await broker.channel.waitForConfirms();
}

test('declares, binds, publishes and gets a message', async () => {
  const page = await broker.open('#/queues');
  await button(page, 'New queue').click();
  await complete(page, 'Declare', { Name: 'unpaid', Arguments: 'x-max-length = 10' });
  await textOf(page.locator('.facts')).toContain('x-max-length 10');

  await page.getByRole('link', { name: 'Exchanges' }).click();
  await button(page, 'New exchange').click();
  await complete(page, 'Declare', { Name: 'orders' });
  await page.getByRole('link', { name: 'Bindings' }).click();
  await button(page, 'Add binding').click();
  await complete(page, 'Bind', { 'To queue': 'unpaid', 'Routing key': 'placed' });

  await button(page, 'Publish').click();
  await answer(page, 'Publish', { 'Routing key': 'plcaed', Body: '{"id":7}', Headers: 'tenant = acme\ntries = 2' });
  await textOf(page.getByRole('alert')).toContain('reached no queue');
  await complete(page, 'Publish', { 'Routing key': 'placed' });

  await page.getByRole('link', { name: 'unpaid' }).click();
  await page.getByRole('link', { name: 'Get', exact: true }).click();
  await button(page, 'Get messages').click();
  await textOf(page.locator('pre')).toBe('{\n  "id": 7\n}');
  expect(await broker.channel.get('unpaid', { noAck: true })).toMatchObject({
    properties: { contentType: 'application/json', deliveryMode: 2, headers: { tenant: 'acme', tries: 2 } },
  });
});

test('publishes and shows a header and a body with all their digits', async () => {
  await broker.channel.assertQueue('digits');
  const page = await broker.open('#/queues');
  await page.getByRole('link', { name: 'digits' }).click();
  await button(page, 'Publish').click();
  await complete(page, 'Publish', { Body: '[19.90]', Headers: 'id = 9007199254740993' });
  await page.getByRole('link', { name: 'Get', exact: true }).click();
  await button(page, 'Get messages').click();
  await textOf(page.locator('pre')).toBe('[\n  19.90\n]');
  await textOf(page.locator('.message-detail')).toContain('id 9007199254740993');
});

test('traces a route as it is typed, at an address that can be shared', async () => {
  await route('stock', 'direct', 'restock', 'low');
  const page = await broker.open('#/trace');
  await page.getByLabel('Exchange').fill('stock');
  await page.getByLabel('Routing key').fill('lwo');
  await textOf(page.getByRole('status')).toMatch(/It would reach no queue.*'lwo'/);
  await page.getByLabel('Routing key').fill('low');
  await textOf(page.getByRole('status')).toBe('It would reach 1 queue: restock');

  await page.reload();
  await textsOf(page.locator('.node:not(.dim) strong')).toEqual(['stock', 'restock']);
  expect(await page.getByLabel('Routing key').inputValue()).toBe('low');
  expect(await broker.depth('restock')).toBe(0);
});

test('browses a queue page by page without disturbing it', async () => {
  await broker.channel.assertQueue('backlog');
  await publish(
    '',
    'backlog',
    Array.from({ length: 30 }, (_, n) => `{"n":${n},"id":12345678901234567891}`),
  );
  const page = await broker.open('#/queues/%2F/backlog?tab=messages');
  await button(page, 'Next page').click();
  await page.getByRole('button', { name: '#30' }).click();
  await textOf(page.locator('pre')).toBe('{\n  "n": 29,\n  "id": 12345678901234567891\n}');
  expect(await broker.channel.get('backlog', { noAck: true })).toMatchObject({
    fields: { redelivered: false, messageCount: 29 },
  });
});

test('tails an exchange, the newest message first', async () => {
  await route('clicks', 'topic', 'clicked', 'home');
  const page = await broker.open('#/exchanges/%2F/clicks?tab=tail');
  await page.getByText('Listening').waitFor();
  await publish('clicks', 'home', ['routed']);
  await publish('clicks', 'away', ['unrouted']);
  await textsOf(page.locator('.preview')).toEqual(['unrouted', 'routed']);
  await page.getByLabel('Filter by key or body').fill('home');
  await textsOf(page.locator('.preview')).toEqual(['routed']);
});

test('delivers one delayed message now and cancels another', async () => {
  await route('later', 'x-delayed-message', 'reminders', 'due', { arguments: { 'x-delayed-type': 'direct' } });
  await publish('later', 'due', ['wanted', 'unwanted'], { headers: { 'x-delay': 1_800_000 } });
  const page = await broker.open('#/delayed');
  await textOf(page.locator('.due').first()).toMatch(/in (2\d|30) min/);
  await button(page.locator('.message', { hasText: 'unwanted' }), 'Cancel').click();
  await complete(page, 'Cancel the message');
  await textsOf(page.locator('.preview')).toEqual(['wanted']);
  await button(page, 'Deliver now').click();
  await page.getByText('No message is waiting for its time').waitFor();
  const delivered = await broker.channel.get('reminders', { noAck: true });
  expect(delivered && [delivered.content.toString(), delivered.fields.messageCount]).toEqual(['wanted', 0]);
});

test('replays one parked message, discards one and replays the rest', async () => {
  await broker.channel.assertQueue('invoices');
  await broker.channel.assertQueue('invoices.parked');
  const headers = {
    'x-original-queue': 'invoices',
    'x-exception-message': 'No tax rate',
    'x-exception-stacktrace': 'at Billing.bill',
  };
  await publish('', 'invoices.parked', ['first', 'second', 'third', 'fourth'], { headers });
  const page = await broker.open();
  await page.getByRole('link', { name: 'See the errors' }).click();
  const second = page.locator('.message', { hasText: 'second' });
  await second.getByText('No tax rate').click();
  await textOf(page.locator('.stack-trace')).toBe('at Billing.bill');
  await button(second, 'Replay').click();
  await textsOf(page.locator('.preview')).toEqual(['first', 'third', 'fourth']);
  expect(await broker.channel.get('invoices', { noAck: true })).toMatchObject({ content: Buffer.from('second') });

  await button(page.locator('.message', { hasText: 'third' }), 'Discard').click();
  await complete(page, 'Discard');
  await button(page, 'Replay all').click();
  await complete(page, 'Replay');
  expect([await broker.depth('invoices'), await broker.depth('invoices.parked')]).toEqual([2, 0]);
});

test('lists an unroutable message and explains it', async () => {
  await route('mail', 'direct', 'outbox', 'send');
  await publish('mail', 'sned', ['lost letter']);
  const page = await broker.open('#/unroutable');
  await page.locator('.message', { hasText: 'lost letter' }).getByRole('link', { name: 'Why?' }).click();
  await textOf(page.getByRole('status')).toMatch(/It would reach no queue.*'sned'/);
});

test('shows markup in names, headers and bodies as text', async () => {
  const markup = '<img src=x onerror=alert(1)>"\'&amp; %2F#?+';
  const queue = `${markup}.parked`;
  const segment = encodeURIComponent(markup);
  await route(markup, 'direct', queue, markup);
  await publish(markup, markup, [markup], { headers: { [markup]: markup, 'x-exception-message': markup } });
  const page = await broker.open('#/queues?name=img');
  const showsAsText = async (selector) => {
    await textOf(page.locator(selector)).toContain(markup);
    expect(await page.locator('img[src=x]').count()).toBe(0);
  };
  await page.getByRole('link', { name: queue }).click();
  await showsAsText('h1');
  await page.getByRole('link', { name: 'Messages' }).click();
  await page.locator('.summary').click();
  await showsAsText('pre');
  await showsAsText('.field-list');
  await button(page, 'Delete').click();
  await showsAsText('dialog h2');
  await page.goto(new URL('#/topology', page.url()).href);
  await expect.poll(() => page.locator('.node').evaluateAll((all) => all.map((node) => node.title))).toContain(markup);
  await textOf(page.locator('.node strong')).toContain('<img');
  for (const [hash, selector] of [
    [`#/exchanges/%2F/${segment}?tab=bindings`, 'td code'],
    [`#/trace?exchange=${segment}&key=${segment}`, '.notice'],
    [`#/parked?queue=${segment}.parked`, '.error'],
  ]) {
    await page.goto(new URL(hash!, page.url()).href);
    await showsAsText(selector);
  }
});
