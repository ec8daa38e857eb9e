import { expect, test } from 'vitest';
import { answer, button, complete, textOf, textsOf, useConsole } from './support/console.js';

const broker = useConsole();
const failed = (queue: string, error = 'boom') => ({
  headers: { 'x-original-queue': queue, 'x-exception-message': error },
});
const dialog = (page) => textOf(page.getByRole('dialog'));

async function queue(name: string, bodies: string[] = [], options = {}) {
  await broker.channel.assertQueue(name, options);
  await broker.fill(name, bodies);
}

async function importFile(page, buffer: Buffer) {
  await button(page, 'Import a file').click();
  await page.getByLabel('Definitions file').setInputFiles({ name: 'd.json', mimeType: 'application/json', buffer });
  await answer(page, 'Import');
}

test('a message of a quorum queue outlasts being put back 22 times', async () => {
  await queue('replicated', ['kept'], { arguments: { 'x-queue-type': 'quorum' } });
  const page = await broker.open('#/queues/%2F/replicated?tab=get');
  for (let round = 0; round < 22; round++) {
    await Promise.all([page.waitForResponse(/\/get$/), button(page, 'Get messages').press('Enter')]);
    await page.locator('[aria-busy=false]').waitFor();
  }
  expect(await broker.bodies('replicated')).toEqual(['kept']);
});

test('messages that were taken stay on the page', async () => {
  await queue('taken', ['first', 'second']);
  const page = await broker.open('#/queues/%2F/taken?tab=get');
  await page.getByLabel('Afterwards').selectOption('ack_requeue_false');
  for (const _ of [1, 2]) {
    await button(page, 'Get messages').click();
    await complete(page, 'Take');
  }
  for (const tab of ['Bindings', 'Get']) await page.getByRole('link', { name: tab, exact: true }).click();
  await textsOf(page.locator('.preview')).toEqual(['second', 'first']);
});

test('a double click sends one message', async () => {
  await queue('once');
  await queue('once.parked');
  await broker.fill('once.parked', ['a', 'b'], failed('once'));
  await broker.channel.assertExchange('later', 'x-delayed-message', { arguments: { 'x-delayed-type': 'fanout' } });
  await broker.channel.bindQueue('once', 'later', '');
  for (const body of ['c', 'd'])
    broker.channel.publish('later', '', Buffer.from(body), { headers: { 'x-delay': 3_600_000 } });
  await broker.channel.waitForConfirms();
  for (const [hash, name, left] of [
    ['#/parked?queue=once.parked', 'Replay', 'b'],
    ['#/delayed', 'Deliver now', 'd'],
  ]) {
    const page = await broker.open(hash);
    await button(page, name).first().click();
    await textsOf(page.locator('.preview')).toEqual([left]);
    // The second half, on the row that has moved up.
    await button(page, name).dispatchEvent('click', { detail: 2 });
    await page.reload();
    await textsOf(page.locator('.preview')).toEqual([left]);
  }
  expect(await broker.bodies('once')).toEqual(['a', 'c']);
});

test('a purge and a deletion count anew, and take no more than they have counted', async () => {
  await queue('growing', ['a']);
  const page = await broker.open('#/queues/%2F/growing');
  await page.getByText('Messages · 1').waitFor();
  await button(page, 'Pause updates').click();
  await broker.fill('growing', ['b']);
  await button(page, 'Purge').click();
  await dialog(page).toContain('2 ready messages');
  await broker.fill('growing', ['c']);
  await complete(page, 'Purge');
  await textOf(page.locator('.toast')).toBe('Discarded 2 messages.');

  await button(page, 'Delete').click();
  await dialog(page).toContain('It has 1 message');
  await broker.fill('growing', ['d']);
  await answer(page, 'Delete');
  await dialog(page).toMatch(/It has 2 messages.*nothing was done/);
  expect(await broker.bodies('growing')).toEqual(['c', 'd']);
  await complete(page, 'Delete');
});

test('Replay all counts anew, and leaves what is parked after that', async () => {
  await queue('all');
  await queue('all.parked');
  await broker.fill('all.parked', ['a'], failed('all'));
  const page = await broker.open('#/parked?queue=all.parked');
  await page.locator('.summary').click();
  await broker.fill('all.parked', ['b'], failed('all'));
  await button(page, 'Replay all').click();
  await dialog(page).toContain('Replay 2 messages?');
  await broker.fill('all.parked', ['c'], failed('all'));
  await complete(page, 'Replay');
  expect([await broker.bodies('all'), await broker.bodies('all.parked')]).toEqual([['a', 'b'], ['c']]);
});

test('a group is replayed at a rate, with progress, and can be stopped; another is discarded', async () => {
  await queue('paced');
  await queue('paced.parked');
  for (let n = 0; n < 100; n++) await broker.fill('paced.parked', [`${n}`], failed('paced', `Order ${n} not found`));
  await broker.fill('paced.parked', ['x', 'y'], failed('paced', 'Bad JSON'));
  const page = await broker.open('#/parked?queue=paced.parked');
  await textsOf(page.locator('.groups .name')).toEqual(['Order … not found', 'Bad JSON']);
  await page.getByRole('link', { name: 'Bad JSON' }).click();
  await textsOf(page.locator('.preview')).toEqual(['x', 'y']);
  await button(page.getByRole('row', { name: 'Bad JSON' }), 'Discard these').click();
  await complete(page, 'Discard');
  await button(page.getByRole('row', { name: 'not found' }), 'Replay these').click();
  await answer(page, 'Replay', { 'Messages a second': '2' });
  await textOf(page.locator('.progress')).toMatch(/^[1-9]\d? of 100/);
  await complete(page, 'Stop');
  await textOf(page.locator('.toast.tone-bad')).toContain('The rest stay parked');
  await expect
    .poll(async () => (await broker.api('POST', '/springhare/parked/%2F/paced.parked/discard', { ids: [] })).status)
    .toBe(200);
  const [replayed, left] = [await broker.bodies('paced'), await broker.bodies('paced.parked')];
  expect(left).not.toEqual([]);
  expect([...replayed, ...left]).toEqual(Array.from({ length: 100 }, (_, n) => `${n}`));
});

test('deleting a vhost counts its delays, and leaves the page on one that exists', async () => {
  await broker.api('PUT', '/vhosts/doomed', {});
  await broker.api('PUT', '/exchanges/doomed/later', {
    type: 'x-delayed-message',
    arguments: { 'x-delayed-type': 'fanout' },
  });
  const properties = { headers: { 'x-delay': 3_600_000 } };
  await broker.api('POST', '/exchanges/doomed/later/publish', {
    routing_key: '',
    payload: 'x',
    payload_encoding: 'string',
    properties,
  });
  const page = await broker.open('#/admin?tab=vhosts&vhost=doomed');
  await button(page, 'Delete doomed').click();
  await dialog(page).toContain('0 messages in queues and 1 in delayed exchanges');
  await complete(page, 'Delete');
  expect(new URL(page.url()).hash).toBe('#/admin?tab=vhosts');
});

test('a policy whose dead-letter key matches no binding asks first', async () => {
  await queue('keyed', ['a', 'b']);
  await broker.api('POST', '/bindings/%2F/e/amq.direct/q/keyed', { routing_key: 'dead' });
  const page = await broker.open('#/admin?tab=policies');
  await button(page, 'New policy').click();
  await answer(page, 'Save', {
    Name: 'keyed',
    Pattern: '\\Akeyed',
    Definition: 'max-length = 1\ndead-letter-exchange = amq.direct\ndead-letter-routing-key = daed',
  });
  await textOf(page.getByRole('alert')).toMatch(/up to 1 message in keyed, since the dead-letter key daed matches no/);
});

test('a policy that would destroy messages asks first, with their number', async () => {
  await queue('limited', ['a', 'b', 'c']);
  const page = await broker.open('#/admin?tab=policies');
  await button(page, 'New policy').click();
  await answer(page, 'Save', {
    Name: 'short',
    Pattern: '^limited',
    Definition: 'max-length = 1\ndead-letter-exchange = typo',
  });
  await textOf(page.getByRole('alert')).toMatch(
    /up to 2 messages in limited, since the dead-letter exchange typo does not exist/,
  );
  await answer(page, 'Save');
  await page.locator('[aria-busy=false]').waitFor();
  expect(await broker.depth('limited')).toBe(3);
  await page.getByLabel('Save it and destroy them').check();
  await complete(page, 'Save');
  expect(await broker.bodies('limited')).toEqual(['c']);
});

test('an import goes into the chosen vhost, says what it did, and wipes no password', async () => {
  await broker.api('PUT', '/vhosts/secret', {});
  await broker.api('PUT', '/queues/secret/old', { durable: false });
  await broker.api('PUT', '/users/ada', { password: 'kept', tags: '' });
  const before = await broker.read('/users/ada');
  const page = await broker.open('#/admin?tab=definitions&vhost=secret');
  const queues = ['new', 'old'].map((name) => ({ name, durable: true, auto_delete: false, arguments: {} }));
  await importFile(page, Buffer.from(JSON.stringify({ queues, users: [{ name: 'ada', passwrd: 'x', tags: [] }] })));
  await textOf(page.locator('main .notice')).toMatch(
    /1 user, 2 queues, into secret.*'passwrd' is not a known key.*keeps the one.*'old': kept as it was/,
  );
  expect((await broker.api('GET', '/queues/secret/new')).status).toBe(200);
  expect(await broker.read('/users/ada')).toEqual(before);

  await importFile(page, Buffer.from('{"queues":[{"name":"Grüße"}]}', 'latin1'));
  await textOf(page.getByRole('alert')).toContain('not UTF-8');
});
