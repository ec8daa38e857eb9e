import { get } from 'node:http';
import { expect, it } from 'vitest';
import { commandFor } from '../cli/command.js';
import { useApi } from '../http/api.js';
import { useRemoteConsole } from './session.js';

const api = useApi();
const logIn = useRemoteConsole(api);
const bind = (source: string, target: string, routing_key = '', args = {}) =>
  api.post(`/bindings/~/e/${source}/${target}`, { routing_key, arguments: args });

it('serves the page on loopback with its guards, and does nothing without a login', async () => {
  const run = commandFor(api).spawn('console', '--port', '0');
  await expect.poll(() => run.stdout + run.stderr).toMatch(/is at http:\/\/127\.0\.0\.1:\d+/);
  const { origin } = new URL(/is at (\S+)/.exec(run.stdout)![1]);
  const status = (path: string, headers = {}) =>
    new Promise((resolve) => get(origin + path, { headers }, (answer) => resolve(answer.resume().statusCode)));
  expect((await fetch(origin)).headers.get('content-security-policy')).toContain("default-src 'none'");
  expect(await status('/api/overview')).toBe(401);
  expect(await status('/api/springhare/topology/%2F', { authorization: 'Bearer guess' })).toBe(401);
  expect([await status('/', { origin: 'https://evil.example' }), await status('/', { host: 'evil.example' })]).toEqual([
    403, 403,
  ]);
  run.child.kill('SIGTERM');
  expect((await run.ended).status).toBe(0);
});

it('acts with the rights of the user, until their password changes', async () => {
  const user = await api.user('management', { configure: '^mine', write: '', read: '' });
  const session = await logIn(user);
  expect([
    (await session.queue('mine')).status,
    (await session.queue('theirs')).status,
    (await session.get('/users')).status,
  ]).toEqual([201, 401, 401]);
  expect((await session.get('/springhare/topology/~')).status).toBe(200);
  const before = await api.read(`/users/${user.username}`);
  await api.put(`/users/${user.username}`, { password: 'other', tags: 'management' });
  expect((await session.get('/whoami')).status).toBe(401);
  await api.put(`/users/${user.username}`, { password_hash: before.password_hash, tags: 'management' });
  expect((await session.get('/springhare/topology/~')).status).toBe(401);
});

it('only creates, or only replaces, when a header says so', async () => {
  const put = async (header: string) => {
    const headers = { authorization: api.authorization, 'content-type': 'application/json', [header]: '*' };
    return (
      await fetch(api.url('/policies/~/p'), {
        method: 'PUT',
        headers,
        body: '{"pattern":"x","definition":{"max-length":1}}',
      })
    ).status;
  };
  expect([
    await put('if-match'),
    await put('if-none-match'),
    await put('if-none-match'),
    await put('if-match'),
  ]).toEqual([412, 201, 412, 204]);
});

it('traces and draws what a publish then does', async () => {
  for (const name of ['paid', 'rest']) await api.queue(name);
  await api.queue('eu', { 'x-dead-letter-exchange': 'gone' });
  await api.put('/exchanges/~/orders', { type: 'direct' });
  await api.put('/policies/~/fallback', {
    pattern: '^orders$',
    'apply-to': 'exchanges',
    definition: { 'alternate-exchange': 'amq.fanout' },
  });
  await bind('amq.topic', 'e/orders', 'order.*');
  await bind('amq.topic', 'e/amq.headers', '#');
  await bind('amq.headers', 'q/eu', '', { 'x-match': 'all', region: 'eu', size: 1 });
  await bind('orders', 'q/paid', 'order.paid');
  await bind('amq.fanout', 'q/rest');
  const session = await logIn();
  for (const [exchange, key, headers] of [
    ['amq.topic', 'order.paid', {}],
    ['amq.topic', 'order.new', { region: 'eu', size: 1 }],
    ['amq.topic', 'other', { region: 'eu', size: '1' }],
    ['amq.default', 'paid', {}],
  ] as const) {
    const { queues } = (await session.post(`/springhare/trace/~/${exchange}`, { routing_key: key, headers })).body;
    await api.publish(exchange, key, 'x', { headers });
    const reached = [];
    for (const name of ['eu', 'paid', 'rest']) if ((await api.take(name)).length > 0) reached.push(name);
    expect(queues.sort(), key).toEqual(reached);
  }
  expect(await session.read('/springhare/topology/~?name=eu&exact=true')).toMatchObject({
    queues: [{ name: 'eu' }],
    bindings: [{ source: 'amq.headers', destination: 'eu' }],
    missing: [{ type: 'exchange', name: 'gone' }],
  });
});

it.for(['classic', 'quorum'])('purges from a %s queue only what was counted', async (type) => {
  await api.queue('q', { 'x-queue-type': type });
  const channel = await (await api.connect()).createConfirmChannel();
  const send = async (count: number, body: string) => {
    for (let n = 0; n < count; n++) channel.sendToQueue('q', Buffer.from(body));
    await channel.waitForConfirms();
  };
  await send(5100, 'old');
  const session = await logIn();
  const { ready, mark } = await session.read('/springhare/contents/~/q');
  await send(2, 'new');
  expect((await session.delete(`/springhare/contents/~/q?limit=${ready}&mark=${mark}`)).body).toEqual({
    discarded: 5100,
  });
  expect(await api.take('q')).toMatchObject([{ payload: 'new', redelivered: false }, { payload: 'new' }]);
});

it('leaves an auto-delete queue in place when it purges it', async () => {
  const channel = await (await api.connect()).createConfirmChannel();
  await channel.assertQueue('q', { autoDelete: true });
  for (const body of ['old', 'old', 'new']) channel.sendToQueue('q', Buffer.from(body));
  await channel.waitForConfirms();
  expect((await (await logIn()).delete('/springhare/contents/~/q?limit=2')).body).toEqual({ discarded: 2 });
  expect(await api.take('q')).toMatchObject([{ payload: 'new' }]);
});

it('imports a file as people save it, into the chosen vhost, and says what it did', async () => {
  await api.queue('old');
  const user = await api.user('management');
  const queues = ['new', 'old'].map((name) => ({
    name,
    durable: true,
    auto_delete: false,
    arguments: { 'x-max-length': 5 },
  }));
  const users = [{ name: user.username, passwrd: 'x', tags: ['management'] }];
  const session = await logIn();
  const response = await fetch(session.url(`/definitions?default_vhost=${encodeURIComponent(api.vhost)}`), {
    method: 'POST',
    headers: { authorization: session.authorization, prefer: 'return=representation' },
    body: `\uFEFF${JSON.stringify({ original_vhost_name: '/', queues, users }, undefined, 2).replaceAll('\n', '\r\n')}`,
  });
  expect(await response.json()).toMatchObject({
    counts: { queues: 2, users: 1 },
    vhosts: [api.vhost],
    warnings: [/'passwrd'/, /keeps the one/, /'old'.*kept as it was/].map((text) => expect.stringMatching(text)),
  });
  expect(await api.names('/queues/~')).toEqual(['new', 'old']);
  expect((await user.get('/whoami')).status).toBe(200);
});
