import { expect, it, onTestFinished } from 'vitest';
import { unique } from '../../support/target.js';
import { Api, useApi } from '../http/api.js';
import { commandFor } from './command.js';

const api = useApi();
const springhare = commandFor(api);

it('lists as an aligned table and as JSON', async () => {
  await Promise.all(['注文', 'q\u001b[1m'].map((name) => api.queue(name)));
  await api.post(`/bindings/~/e/amq.topic/q/${encodeURIComponent('注文')}`, { routing_key: 'a.#' });
  expect(await springhare('list', 'bindings', 'TOPIC').output()).toBe(
    'SOURCE     DESTINATION  KIND   KEY  ARGUMENTS\namq.topic  注文         queue  a.#  -\n',
  );
  expect(await springhare('list', 'queues').output()).toMatch(/^q\\u001b\[1m +classic +yes/m);
  expect(await springhare('list', 'exchanges', 'fanout', '--json').json()).toMatchObject([{ name: 'amq.fanout' }]);
});

it('lists connections', async () => {
  await api.connect({ clientProperties: { connection_name: 'billing' } });
  await expect.poll(() => api.read('/vhosts/~/connections'), { interval: 200 }).toHaveLength(1);
  expect(await springhare('list', 'connections').output()).toMatch(/ billing +\S+ +AMQP 0-9-1/);
});

it('adds a vhost, a user and permissions', async () => {
  const [vhost, user] = [unique('shop'), unique('clerk')];
  onTestFinished(async () => void (await Promise.all([api.delete(`/vhosts/${vhost}`), api.delete(`/users/${user}`)])));
  expect(await springhare('add', 'vhost', vhost, '--json').json()).toEqual({ name: vhost, created: true });
  await springhare.spawn('add', 'user', user, '--tags', 'management').output('s3cret\r\n');
  expect((await springhare('add', 'user', user).finish('other')).stderr).toContain('--replace');
  await springhare('add', 'permissions', user, '--vhost', vhost, '--read', '^orders').output();

  expect(await api.read(`/permissions/${vhost}/${user}`)).toMatchObject({ configure: '', write: '', read: '^orders' });
  expect(await new Api(api.target, `${user}:s3cret`).names('/vhosts')).toEqual([vhost]);
  expect(await springhare('list', 'users', user, '--json').json()).toEqual([{ name: user, tags: ['management'] }]);
});

it("moves a vhost's definitions through a file with a byte-order mark", async () => {
  await api.queue('q', { 'x-max-length': 3 });
  const exported = await springhare('definitions', 'export', '--vhost', api.vhost).output();
  await api.delete('/queues/~/q');
  const imported = await springhare('definitions', 'import', '-', '--json').json(
    `\uFEFF${exported.replaceAll('\n', '\r\n')}`,
  );
  expect(imported).toMatchObject({ queues: 1 });
  expect((await api.read('/queues/~/q')).arguments).toMatchObject({ 'x-max-length': 3 });
});

it.each([
  ['list', 'queues'],
  ['purge', 'q'],
])('fails to %s with a wrong password, and does not print it', async (...args) => {
  const url = Object.assign(new URL(api.amqpUrl), { username: api.username, password: 'hunter2' }).href;
  const { status, stdout, stderr } = await springhare(
    ...args,
    '--url',
    url,
    '--management-url',
    api.target.managementUrl,
  ).finish();
  expect({ status, stdout }).toEqual({ status: 1, stdout: '' });
  expect(stderr).toMatch(/^springhare: .*password.*\n$/);
  expect(stderr).not.toContain('hunter2');
});
