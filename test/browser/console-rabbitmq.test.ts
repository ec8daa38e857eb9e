import { connect as connectPlain } from 'amqplib';
import { Queue } from 'springhare';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startConsole } from '../../packages/cli/src/console/server.js';
import { connect } from '../contract/client/setup.js';
import { startRabbit } from '../rabbitmq/launcher/index.js';
import { answer, button, complete, logIn, textOf, textsOf, useConsole } from './support/console.js';

const target: any = {};
const closing = [];
beforeAll(async () => {
  const node = await startRabbit();
  closing.push(node);
  const { url, managementUrl } = node;
  const server = await startConsole({ broker: { url, managementUrl }, port: 0 });
  closing.unshift(server);
  Object.assign(target, { url, managementUrl, consoleUrl: server.url });
});
afterAll(async () => {
  for (const each of closing) await each.close();
});
const broker = useConsole(target);

test('shows the overview, and declares, binds, publishes, traces, gets, purges and deletes', async () => {
  const page = await broker.open();
  await textOf(page.locator('.facts')).toMatch(/RabbitMQ \d/);
  await page.getByRole('navigation').getByRole('link', { name: 'Queues' }).click();
  await button(page, 'New queue').click();
  await complete(page, 'Declare', { Name: 'unpaid' });
  await page.getByRole('link', { name: 'Bindings' }).click();
  await button(page, 'Add binding').click();
  await complete(page, 'Bind', { 'From exchange': 'amq.topic', 'Routing key': 'order.*' });
  await page.getByRole('link', { name: 'amq.topic' }).click();
  for (const id of [1, 2]) {
    await button(page, 'Publish').click();
    await complete(page, 'Publish', {
      'Routing key': 'order.placed',
      Body: `{"id":${id}}`,
      Properties: 'message_id = 7',
    });
  }
  await page.getByRole('link', { name: 'Trace', exact: true }).click();
  await page.getByLabel('Routing key').fill('order.paid');
  await textOf(page.getByRole('status')).toBe('It would reach 1 queue: unpaid');

  await broker.open('#/queues/%2F/unpaid?tab=get');
  await button(page, 'Get messages').click();
  await textOf(page.locator('pre')).toBe('{\n  "id": 1\n}');
  await button(page, 'Purge').click();
  await textOf(page.getByRole('dialog')).toContain('2 ready messages');
  await broker.fill('unpaid', ['later']);
  await complete(page, 'Purge');
  expect(await broker.bodies('unpaid')).toEqual(['later']);
  await button(page, 'Delete').click();
  await complete(page, 'Delete');
  expect((await broker.api('GET', '/queues/%2F/unpaid')).status).toBe(404);
});

test('draws a consumer, finds its connection by name, and closes it', async () => {
  const connection = await connectPlain(target.url, { clientProperties: { connection_name: 'billing' } });
  const closed = new Promise((resolve) => connection.on('close', resolve).on('error', () => {}));
  const channel = await connection.createChannel();
  await channel.assertQueue('bills');
  await channel.bindQueue('bills', 'amq.direct', 'bill');
  await channel.consume('bills', () => {});
  const page = await broker.open('#/topology?name=bills');
  await textsOf(page.locator('.node strong')).toEqual(['billing', 'amq.direct', 'bills']);
  await broker.open('#/connections?name=billing');
  await page.locator('tbody a').click();
  await button(page, 'Close connection').click();
  await complete(page, 'Close');
  expect(await closed).toMatchObject({ code: 320 });
});

test.for(['classic', 'quorum'])(
  'groups, replays and discards what a listener has parked from a %s queue',
  async (type) => {
    const { admin, template, listen, holds } = connect(target.url);
    await admin.declare(new Queue(type, { quorum: type === 'quorum' }));
    const fail = (text) => Promise.reject(new Error(text === 'odd' ? 'Bad JSON' : `Order ${text} not found`));
    const listener = await listen(type, fail, { retry: { maxAttempts: 1 } });
    for (const text of ['1', 'odd', '2', '3']) await template.convertAndSend(type, text);
    await holds(`${type}.parked`, 4);
    await listener.stop();

    const page = await broker.open(`#/parked?queue=${type}.parked`);
    if (type === 'quorum') await button(page, 'Read them').click();
    await textsOf(page.locator('.groups .name')).toEqual(['Order … not found', 'Bad JSON']);
    await button(page.locator('.message', { hasText: 'Order 2' }), 'Replay').click();
    await textsOf(page.locator('.preview')).toEqual(['1', 'odd', '3']);
    await button(page.getByRole('row', { name: 'Bad JSON' }), 'Discard these').click();
    await complete(page, 'Discard');
    await textsOf(page.locator('.preview')).toEqual(['1', '3']);
    await button(page, 'Replay all').click();
    await complete(page, 'Replay', { 'Messages a second': '50' });
    await page.getByText('has no ready message').waitFor();
    expect(await broker.bodies(type)).toEqual(['2', '1', '3']);
  },
);

test('counts delays, and says why it leaves out what would do harm', async () => {
  const { admin, template } = connect(target.url);
  await admin.declare(new Queue('later', { quorum: true }));
  await template.convertAndSend('', 'later', 'x', { delay: 3_600_000 });
  await textOf((await broker.open('#/delayed')).locator('main')).toMatch(
    /Only counts are shown.*springhare\.delay\.wait\./,
  );
  for (const hash of ['#/unroutable', '#/queues/%2F/later?tab=messages', '#/exchanges/%2F/amq.topic?tab=tail'])
    await (await broker.open(hash)).getByText('Not on RabbitMQ').waitFor();
  const page = await broker.open('#/queues/%2F/later?tab=get');
  await textOf(page.getByRole('status')).toContain('cannot be put back');
  expect(await page.getByLabel('Afterwards').textContent()).not.toContain('Put them back');
});

test('administers as the user who has logged in, whose session ends with their password', async () => {
  const page = await broker.open('#/admin');
  await button(page, 'Edit guest').click();
  await answer(page, 'Save', { Tags: 'admin' });
  await textOf(page.getByRole('alert')).toContain('no user with the tag administrator');
  await page.keyboard.press('Escape');
  await button(page, 'New user').click();
  await answer(page, 'Save', { Name: 'guest', Password: 'pä:ss%', Tags: 'administrator' });
  await textOf(page.getByRole('alert')).toContain('exists already');
  await complete(page, 'Save', { Name: 'clerk', Tags: 'management' });
  await button(page, 'Edit clerk').click();
  await complete(page, 'Save', { Tags: 'policymaker' });
  await page.getByRole('link', { name: 'Virtual hosts' }).click();
  await button(page, 'New virtual host').click();
  await complete(page, 'Save', { Name: 'shop' });
  await button(page, 'Edit shop').click();
  await complete(page, 'Save', { Description: 'Orders' });
  await page.getByRole('link', { name: 'Permissions' }).click();
  await button(page, 'New permission').click();
  await page.getByRole('dialog').getByLabel('User').selectOption('clerk');
  await complete(page, 'Save', { Configure: '^mine' });
  expect(await broker.read('/vhosts/shop')).toMatchObject({ description: 'Orders' });

  const clerk = await broker.visit('#/admin');
  await logIn(clerk, 'clerk', 'wrong');
  await textOf(clerk.getByRole('alert')).toContain('refused the user name or password');
  await logIn(clerk, 'clerk', 'pä:ss%');
  await button(clerk, 'New policy').click();
  await complete(clerk, 'Save', { Name: 'short', Pattern: '^mine', Definition: 'max-length = 5' });
  await button(clerk, 'Edit short').click();
  await complete(clerk, 'Save', { Priority: '3' });
  expect(await broker.read('/policies/%2F/short')).toMatchObject({ priority: 3, definition: { 'max-length': 5 } });
  await clerk.getByRole('link', { name: 'Queues' }).click();
  await button(clerk, 'New queue').click();
  await answer(clerk, 'Declare', { Name: 'theirs' });
  await textOf(clerk.getByRole('alert')).toContain('refused');
  await broker.api('PUT', '/users/clerk', { password: 'other', tags: 'policymaker' });
  await textOf(clerk.getByRole('status')).toContain('Your session has ended');
});
