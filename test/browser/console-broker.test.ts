import { readFile } from 'node:fs/promises';
import { connect } from 'amqplib';
import { expect, onTestFinished, test } from 'vitest';
import { answer, button, complete, logIn, textOf, textsOf, useConsole } from './support/console.js';

const broker = useConsole();

test('logs in to the page that the link names, keeps no password, and logs out', async () => {
  const page = await broker.visit('#/exchanges');
  await logIn(page, 'guest', 'wrong');
  await textOf(page.getByRole('alert')).toContain('Could not log in. The username or the password is wrong');
  await logIn(page);
  await page.getByRole('link', { name: 'amq.topic' }).waitFor();
  await page.reload();
  await page.getByRole('link', { name: 'amq.topic' }).waitFor();
  const stored = await page.evaluate<string>(`localStorage.getItem('springhare.session')`);
  expect(Object.keys(JSON.parse(stored)).sort()).toEqual(['name', 'tags', 'token']);
  await button(page, 'Log out').click();
  await page.getByLabel('Password').waitFor();
});

test('asks before it takes, purges or deletes, and Enter alone destroys nothing', async () => {
  await broker.channel.assertQueue('precious');
  for (const body of ['a', 'b']) broker.channel.sendToQueue('precious', Buffer.from(body));
  await broker.channel.waitForConfirms();
  const page = await broker.open('#/queues/%2F/precious?tab=get');
  await page.getByLabel('Afterwards').selectOption('ack_requeue_false');
  for (const [action, key] of [
    ['Get messages', 'Enter'],
    ['Purge', 'Escape'],
    ['Delete', 'Enter'],
  ]) {
    await button(page, action!).click();
    await page.getByRole('dialog').waitFor();
    await page.keyboard.press(key!);
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    expect(await broker.depth('precious')).toBe(2);
  }
  await button(page, 'Get messages').click();
  await complete(page, 'Take');
  expect(await broker.depth('precious')).toBe(1);
  await button(page, 'Purge').click();
  await complete(page, 'Purge');
  expect(await broker.depth('precious')).toBe(0);
  await button(page, 'Delete').click();
  await complete(page, 'Delete');
  expect((await broker.api('GET', '/queues/%2F/precious')).status).toBe(404);
});

test('refuses to open a queue whose name the browser would resolve to another path', async () => {
  await broker.channel.assertQueue('.');
  const page = await broker.open('#/queues/%2F/.');
  await page.getByText('A browser cannot address the names').waitFor();
  expect(await button(page, 'Purge').count()).toBe(0);
});

test('draws a queue that dead-letters to the exchange that feeds it', async () => {
  await broker.channel.assertExchange('loop.in', 'direct');
  await broker.channel.assertQueue('loop.wait', { deadLetterExchange: 'loop.in' });
  await broker.channel.bindQueue('loop.wait', 'loop.in', 'retry');
  const page = await broker.open('#/topology?name=loop');
  await textsOf(page.locator('.edge-label')).toEqual(['retry', 'dead letters']);
  const width = async () => (await page.locator('.node').first().boundingBox())!.width;
  const before = await width();
  await button(page, 'Zoom in').click();
  await expect.poll(width).toBeCloseTo(before * 1.25, 0);
});

test('removes the one binding that was chosen', async () => {
  await broker.channel.assertQueue('bound');
  for (const key of ['a/b~%#', 'kept']) await broker.channel.bindQueue('bound', 'amq.direct', key, { n: 1 });
  const page = await broker.open('#/queues/%2F/bound?tab=bindings');
  await button(page.getByRole('row', { name: 'a/b' }), 'Unbind').click();
  await complete(page, 'Unbind');
  await textsOf(page.locator('td code')).toEqual(['kept']);
});

test('draws a consumer in the graph, leads to its channel, and closes its connection', async () => {
  const connection = await connect(broker.target.url, { clientProperties: { connection_name: 'billing' } });
  const closed = new Promise((resolve) => connection.on('close', resolve).on('error', () => {}));
  const channel = await connection.createChannel();
  await channel.assertQueue('bills');
  await channel.bindQueue('bills', 'amq.topic', 'bill.#');
  await channel.consume('bills', () => {}, { consumerTag: 'biller' });
  const page = await broker.open('#/topology?name=bills');
  await textsOf(page.locator('.node strong')).toEqual(['billing', 'amq.topic', 'bills']);
  await textsOf(page.locator('.edge-label')).toEqual(['bill.#']);
  await page.getByRole('link', { name: 'billing' }).click();
  await page.locator('tbody a').click();
  await page.getByText('biller').waitFor();
  await page.goBack();
  await button(page, 'Close connection').click();
  await complete(page, 'Close');
  expect(await closed).toMatchObject({ code: 320 });
});

test('sets up a user in a vhost of their own, who keeps their password through an edit', async () => {
  const page = await broker.open('#/admin?tab=vhosts');
  await button(page, 'New virtual host').click();
  await complete(page, 'Save', { Name: 'shop' });
  await page.getByRole('link', { name: 'Users' }).click();
  await button(page, 'New user').click();
  await answer(page, 'Save', { Name: 'guest', Password: 'pässword' });
  await textOf(page.getByRole('alert')).toContain('exists already');
  await complete(page, 'Save', { Name: 'clerk' });
  await button(page, 'Edit clerk').click();
  await complete(page, 'Save', { Tags: 'policymaker' });
  await page.getByRole('link', { name: 'Permissions' }).click();
  await button(page, 'New permission').click();
  await page.getByRole('dialog').getByLabel('User').selectOption('clerk');
  await page.getByRole('dialog').getByLabel('Virtual host').selectOption('shop');
  await complete(page, 'Save', { Configure: '^mine' });

  const clerk = await broker.visit('#/admin');
  await logIn(clerk, 'clerk', 'pässword');
  await clerk.waitForURL(/vhost=shop/);
  await button(clerk, 'New policy').click();
  await complete(clerk, 'Save', { Name: 'short', Pattern: '.*', Definition: 'max-length = 5' });
  expect(await (await broker.api('GET', '/policies/shop/short')).json()).toMatchObject({
    definition: { 'max-length': 5 },
  });
  await clerk.getByRole('link', { name: 'Queues' }).click();
  await button(clerk, 'New queue').click();
  await answer(clerk, 'Declare', { Name: 'theirs' });
  await textOf(clerk.getByRole('alert')).toContain('refused');

  await broker.api('DELETE', '/users/clerk');
  await textOf(clerk.getByRole('status')).toContain('Your session has ended');
});

test('imports and exports definitions', async () => {
  const page = await broker.open('#/admin?tab=definitions');
  const queue = { name: 'imported', vhost: '/', durable: true, auto_delete: false, arguments: { id: 1 } };
  await button(page, 'Import a file').click();
  const buffer = Buffer.from(
    `\uFEFF${JSON.stringify({ queues: [queue], qeues: [] }).replace('1', '9007199254740993')}\r\n`,
  );
  await page.getByLabel('Definitions file').setInputFiles({ name: 'd.json', mimeType: 'application/json', buffer });
  await complete(page, 'Import');
  await textOf(page.locator('.notice')).toContain("'qeues' is not a known key");
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Download definitions').click()]);
  const exported = await readFile(await download.path(), 'utf8');
  expect(JSON.parse(exported).queues).toContainEqual(expect.objectContaining({ name: 'imported' }));
  expect(exported).toContain('\n        "id": 9007199254740993,\n');
});

test('says when the broker is unreachable, and recovers by itself', async () => {
  const page = await broker.open('#/exchanges');
  await page.getByRole('link', { name: 'amq.topic' }).waitFor();
  await page.context().setOffline(true);
  onTestFinished(() => page.context().setOffline(false));
  await textOf(page.getByRole('alert')).toContain('The broker is unreachable');
  expect(await page.getByRole('link', { name: 'amq.topic' }).isVisible()).toBe(true);
  await page.context().setOffline(false);
  await textsOf(page.getByRole('alert')).toEqual([]);
});

test('polls only for the page that is shown, and not in a hidden tab', async () => {
  const page = await broker.visit();
  await page.clock.install();
  await logIn(page);
  await page.locator('canvas').first().waitFor();
  await page.getByRole('navigation').getByRole('link', { name: 'Exchanges' }).click();
  await page.getByRole('link', { name: 'amq.topic' }).waitFor();
  // Counted in the page, where it is known the moment that a timer has run.
  await page.evaluate(`{
    const original = fetch;
    window.asked = [];
    window.fetch = (url, options) => (asked.push(url.split('?')[0]), original(url, options));
    window.hide = (value) => {
      Object.defineProperty(document, 'hidden', { value, configurable: true });
      document.dispatchEvent(new Event('visibilitychange'));
    };
    hide(true);
  }`);
  await page.clock.runFor(60_000);
  expect(await page.evaluate('asked')).toEqual([]);
  expect(await page.evaluate('hide(false), asked.sort()')).toEqual(['api/exchanges/%2F', 'api/vhosts']);
});

test('reaches its pages through a menu in a narrow window', async () => {
  const page = await broker.open('', { viewport: { width: 380, height: 700 } });
  await button(page, 'Menu').click();
  await page.getByRole('navigation').getByRole('link', { name: 'Exchanges' }).click();
  await page.getByRole('link', { name: 'amq.topic' }).waitFor();
  expect(await page.getByRole('navigation').isVisible()).toBe(false);
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(380);
});

test('follows the system theme until the user chooses one', async () => {
  const page = await broker.open('', { colorScheme: 'dark' });
  const scheme = () => page.evaluate('getComputedStyle(document.documentElement).colorScheme');
  expect(await scheme()).toBe('dark');
  await button(page, 'Light theme').click();
  await page.reload();
  expect(await scheme()).toBe('light');
});

test('finds one of 5,000 queues by keyboard, in the list and in the graph', async () => {
  const queues = Array.from({ length: 5000 }, (_, n) => ({
    name: `tenant.${n}`,
    vhost: 'big',
    durable: true,
    auto_delete: false,
    arguments: {},
  }));
  const bindings = queues.map(({ name }) => ({
    source: 'amq.direct',
    vhost: 'big',
    destination: name,
    destination_type: 'queue',
    routing_key: name,
    arguments: {},
  }));
  await broker.api('PUT', '/vhosts/big', {});
  await broker.api('POST', '/definitions', { queues, bindings });
  const page = await broker.open('#/topology?vhost=big');
  await page.getByText('Showing 40 of 5,000 queues').waitFor();
  await page.keyboard.type('/tenant.4321');
  await textsOf(page.locator('.node strong')).toEqual(['amq.direct', 'tenant.4321']);

  await page.keyboard.press('ArrowDown');
  await page.keyboard.type('gq');
  await page.getByText('1–50 of 5,000').waitFor();
  await page.keyboard.type('/nant.499');
  await page.getByText('11 in all').waitFor();
  for (const key of ['ArrowDown', 'ArrowDown', 'Enter']) await page.keyboard.press(key);
  await textOf(page.locator('h1')).toBe('tenant.4990');

  await page.keyboard.press('Control+k');
  await page.getByRole('combobox', { name: 'Jump to' }).fill('t.1234');
  await textsOf(page.locator('[role=option] span')).toEqual(['tenant.1234']);
  await page.keyboard.press('Enter');
  await textOf(page.locator('h1')).toBe('tenant.1234');
});
