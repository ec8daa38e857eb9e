import { connect } from 'amqplib';
import { expect, onTestFinished, test } from 'vitest';
import { button, complete, textOf, textsOf, useConsole } from './support/console.js';

const broker = useConsole();
const declare = (names: string[]) => Promise.all(names.map((name) => broker.channel.assertQueue(name)));

test('finds the queue of the very name first', async () => {
  await declare(['orders', ...[...'abcdefgh'].map((letter) => `${letter}.orders`)]);
  const page = await broker.open();
  await page.keyboard.press('Control+k');
  await page.keyboard.type('orders\n');
  await textOf(page.locator('h1')).toBe('orders');
  await page.getByRole('link', { name: 'Graph' }).click();
  await textsOf(page.locator('.node strong')).toEqual(['orders']);
});

test("finds connections, channels and consumers by the application's name", async () => {
  await declare(['bills']);
  const connection = await connect(broker.target.url, { clientProperties: { connection_name: 'billing' } });
  onTestFinished(() => connection.close());
  await (await connection.createChannel()).consume('bills', () => {});
  for (const list of ['queues/%2F/bills?tab=consumers&', 'channels?', 'connections?']) {
    await textsOf((await broker.open(`#/${list}name=BILLING`)).locator('tbody tr')).toEqual([
      expect.stringContaining('billing'),
    ]);
  }
  const page = await broker.open('#/connections?name=billing');
  await page.locator('tbody a').click();
  await button(page, 'Close connection').click();
  await textOf(page.locator('dialog h2')).toContain('billing');
});

test('works with a live tail in seven tabs', async () => {
  const first = await broker.open('#/exchanges/%2F/amq.fanout?tab=tail', {});
  const tabs = [first, ...(await Promise.all(Array.from({ length: 6 }, () => first.context().newPage())))];
  for (const tab of tabs.slice(1)) await tab.goto(first.url());
  for (const tab of tabs) await tab.getByText('Listening').waitFor();
  broker.channel.publish('amq.fanout', '', Buffer.from('to all'));
  for (const tab of tabs) await textsOf(tab.locator('.preview')).toEqual(['to all']);
  await first.getByRole('navigation').getByRole('link', { name: 'Exchanges' }).click();
  await first.getByRole('link', { name: 'amq.topic' }).waitFor();
});

test('keeps a match in a busy tail', async () => {
  const page = await broker.open('#/exchanges/%2F/amq.topic?tab=tail&name=needle');
  await page.getByText('Listening').waitFor();
  broker.channel.publish('amq.topic', 'k', Buffer.from('needle'));
  const seenAfterMore = async () => {
    for (let n = 0; n < 20; n++) broker.channel.publish('amq.topic', 'k', Buffer.from('hay'));
    return Number(/(\d+) seen/.exec((await page.getByText('Listening').textContent())!)![1]);
  };
  await expect.poll(seenAfterMore, { interval: 100 }).toBeGreaterThan(220);
  await textsOf(page.locator('.preview')).toEqual(['needle']);
});

test('shows how long names and names with stray spaces differ', async () => {
  const long = ['eu', 'us'].map((region) => `company.payments.${region}.settlement.requests.incoming`);
  await declare([...long, 'spaced', 'spaced ', 'spaced\u00a0']);
  await textsOf((await broker.open('#/queues?name=spaced')).locator('tbody .name')).toEqual([
    'spaced',
    'spaced␣',
    'spaced‹A0›',
  ]);
  const page = await broker.open('#/topology?name=company');
  await textsOf(page.locator('.node strong')).toEqual([
    expect.stringContaining('.eu.'),
    expect.stringContaining('.us.'),
  ]);
});

test('keeps the tab through a change of vhost, and the filter through a deletion', async () => {
  await broker.api('PUT', '/vhosts/shop', {});
  const page = await broker.open('#/admin?tab=policies');
  await page.getByLabel('Virtual host').selectOption('shop');
  await page.waitForURL(/tab=policies&vhost=shop/);

  await declare(['temp.a', 'temp.b']);
  await broker.open('#/queues?name=temp');
  await page.getByRole('link', { name: 'temp.a' }).click();
  await button(page, 'Delete').click();
  await complete(page, 'Delete');
  await textsOf(page.locator('tbody .name')).toEqual(['temp.b']);
});
