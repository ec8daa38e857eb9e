import { connect } from 'amqplib';
import { expect, test } from 'vitest';
import { answer, button, complete, logIn, textOf, useConsole } from './support/console.js';

const broker = useConsole();
const canLogIn = async (login: string) =>
  (await fetch(`${broker.target.managementUrl}/api/whoami`, { headers: { authorization: `Basic ${btoa(login)}` } })).ok;

test('a live tail ends with its session, and the login page says why', async () => {
  const page = await broker.openAs('watcher', 'management', '#/exchanges/%2F/amq.topic?tab=tail');
  await page.getByText('Listening').waitFor();
  await broker.api('PUT', '/users/watcher', { password: 'new', tags: 'management' });
  await textOf(page.getByRole('status')).toBe("Your session has ended. The password of 'watcher' was set anew.");
});

test('an edit changes only what was edited, and brings no deleted user back', async () => {
  await broker.api('PUT', '/users/ada', { password: 'old', tags: 'management' });
  const page = await broker.open('#/admin');
  await button(page, 'Edit ada').click();
  await broker.api('PUT', '/users/ada', { password: 'new', tags: 'management' });
  await complete(page, 'Save', { Tags: 'monitoring, manager' });
  expect([await canLogIn('ada:old'), await canLogIn('ada:new')]).toEqual([false, true]);
  await textOf(page.locator('.toast.tone-warn')).toContain('gives no rights for manager');

  await page.getByRole('cell', { name: 'manager' }).waitFor();
  await button(page, 'Edit ada').click();
  await broker.api('PUT', '/users/ada', { password: 'new', tags: 'policymaker' });
  await complete(page, 'Save', { Password: 'newest' });
  expect([await canLogIn('ada:newest'), (await broker.read('/users/ada')).tags]).toEqual([true, ['policymaker']]);

  await button(page, 'Edit ada').click();
  await broker.api('DELETE', '/users/ada');
  await answer(page, 'Save', { Tags: 'management' });
  await textOf(page.getByRole('alert')).toContain('has been deleted meanwhile');
  expect((await broker.api('GET', '/users/ada')).status).toBe(404);
});

test('a new user is refused if the name was taken meanwhile', async () => {
  const page = await broker.open('#/admin');
  await button(page, 'New user').click();
  await broker.api('PUT', '/users/bo', { password: 'first', tags: 'management' });
  await answer(page, 'Save', { Name: 'bo', Password: 'second' });
  await textOf(page.getByRole('alert')).toContain('exists already');
  expect(await canLogIn('bo:first')).toBe(true);
});

test('the next user finds nothing of the last', async () => {
  await broker.channel.assertQueue('shared');
  await broker.api('PUT', '/vhosts/private', {});
  await broker.api('PUT', '/users/second', { password: 'secret', tags: 'administrator' });
  await broker.api('PUT', '/permissions/%2F/second', { configure: '.*', write: '.*', read: '.*' });
  const page = await broker.open('#/queues/%2F/shared?tab=get', {});
  await button(page, 'Publish').click();
  await complete(page, 'Publish', { Body: 'confidential', Headers: 'token = abc' });
  await button(page, 'Get messages').click();
  await page.locator('pre').waitFor();
  await button(page, 'Pause updates').click();
  await page.getByLabel('Virtual host').selectOption('private');
  await button(page, 'Log out').click();
  await logIn(page, 'second', 'secret');
  await page.getByText('Live', { exact: true }).waitFor();
  expect(new URL(page.url()).hash).toBe('#/');
  await page.evaluate(`location.hash = '#/queues/%2F/shared?tab=get'`);
  await button(page, 'Publish').click();
  for (const label of ['Body', 'Headers']) expect(await page.getByLabel(label, { exact: true }).inputValue()).toBe('');
  expect(await page.content()).not.toContain('confidential');
  await broker.api('DELETE', '/users/second');
});

test('deleting a permission closes the connections that used it', async () => {
  await broker.api('PUT', '/users/app', { password: 'secret', tags: '' });
  await broker.api('PUT', '/permissions/%2F/app', { configure: '.*', write: '.*', read: '.*' });
  const connection = await connect(broker.target.url.replace('//', '//app:secret@'));
  const closed = new Promise((resolve) => connection.on('close', resolve).on('error', () => {}));
  const page = await broker.open('#/admin?tab=permissions');
  await button(page, 'Delete for app in /').click();
  await complete(page, 'Delete');
  expect(await closed).toMatchObject({ code: 320 });
  await textOf(page.locator('.toast')).toContain('Closed 1 connection');
});

test('the only administrator keeps the tag', async () => {
  const page = await broker.open('#/admin');
  await button(page, 'Edit guest').click();
  await answer(page, 'Save', { Tags: 'admin' });
  await textOf(page.getByRole('alert')).toContain('no user with the tag administrator');
  expect((await broker.read('/users/guest')).tags).toEqual(['administrator']);
});

test('a new permission is for the chosen vhost', async () => {
  await broker.api('PUT', '/vhosts/shop', {});
  const page = await broker.open('#/admin?tab=permissions&vhost=shop');
  await button(page, 'New permission').click();
  await expect.poll(() => page.getByRole('dialog').getByLabel('Virtual host').inputValue()).toBe('shop');
});

test('a user who sees only their own connections is told so', async () => {
  const page = await broker.openAs('clerk', 'management', '#/connections');
  await textOf(page.locator('main')).toMatch(/Only your own.*No connection that you may see/);
});

test('an import that ends the session shows its result and the reason', async () => {
  const page = await broker.openAs('importer', 'administrator', '#/admin?tab=definitions');
  const users = [{ name: 'importer', password: 'secret', tags: ['administrator'] }];
  await button(page, 'Import a file').click();
  const file = { name: 'd.json', mimeType: 'application/json', buffer: Buffer.from(JSON.stringify({ users })) };
  await page.getByLabel('Definitions file').setInputFiles(file);
  await answer(page, 'Import');
  await textOf(page.locator('.login .notice')).toMatch(
    /Imported d.json: 1 user\..*password of 'importer' was set anew/,
  );
});
