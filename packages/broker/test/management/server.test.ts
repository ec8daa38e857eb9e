import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { createInterface } from 'node:readline';
import { json, text } from 'node:stream/consumers';
import { Broker } from 'springhare/broker';
import { beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { Api } from '../../../../test/contract/http/api.js';

let broker: Broker;
let api: Api;
const globals = [Request, Response];

beforeEach(async () => {
  const logger = { info() {}, warn() {}, error: (message) => expect.fail(message) };
  broker = await Broker.start({ port: 0, managementPort: 0, allowedOrigins: ['https://shop.example'], logger });
  api = new Api(broker as any);
  onTestFinished(() => broker.close());
});

/** Unlike `fetch`, this sends the path and the Host header as they are given. */
async function send(method: string, path: string, headers = {}, body?: string): Promise<IncomingMessage> {
  const outgoing = request(broker.managementUrl!, {
    method,
    path,
    headers: { authorization: api.authorization, ...headers },
  });
  onTestFinished(() => void outgoing.destroy());
  outgoing.on('error', () => {}).end(body);
  return (await once(outgoing, 'response'))[0];
}
const statusOf = async (...args: Parameters<typeof send>) => (await send(...args)).resume().statusCode;

describe('foreign pages', () => {
  it.each([
    { origin: 'https://foreign.example' },
    { origin: 'http://localhost:3000' },
    { host: 'foreign.example', origin: 'http://foreign.example' },
    { host: 'foreign.example' },
  ])('cannot act with %j, even with the password', async (headers) => {
    expect(await statusOf('PUT', '/api/queues/%2F/q', headers)).toBe(403);
    expect(await api.names('/queues')).toEqual([]);
  });

  it('lets its own page and an allowed origin in', async () => {
    expect(await statusOf('PUT', '/api/queues/%2F/q', { origin: broker.managementUrl })).toBe(201);
    const origin = 'https://shop.example';
    const preflight = await send('OPTIONS', '/api/queues', {
      origin,
      authorization: '',
      'access-control-request-headers': 'authorization',
    });
    expect(preflight.headers).toMatchObject({
      'access-control-allow-origin': origin,
      'access-control-allow-headers': expect.stringContaining('authorization'),
    });
    expect((await send('GET', '/api/queues/none', { origin })).headers['access-control-allow-origin']).toBe(origin);
  });

  it('cannot frame the console or run scripts in it', async () => {
    const policy = (await send('GET', '/')).headers['content-security-policy'];
    expect(policy).toMatch(/default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
  });
});

it('serves the built console without a login', async () => {
  const page = await send('GET', '/', { authorization: '' });
  expect(page.headers).toMatchObject({ 'content-type': 'text/html; charset=utf-8', 'cache-control': 'no-cache' });
  const [, script] = /src="\.?(\/assets\/[^"]+\.js)"/.exec(await text(page))!;
  const { headers } = await send('GET', script!, { authorization: '' });
  expect(headers['content-type']).toMatch(/^text\/javascript/);
  expect(headers['cache-control']).toContain('immutable');
});

describe('session tokens', () => {
  const login = async (user: Api) => ({
    authorization: `Bearer ${(await user.post('/springhare/session')).body.token}`,
  });

  it('stand for the password until logout', async () => {
    const token = await login(api);
    expect(await json(await send('GET', '/api/whoami', token))).toEqual({ name: 'guest', tags: ['administrator'] });
    expect(await statusOf('DELETE', '/api/springhare/session', token)).toBe(204);
    const refused = await send('GET', '/api/whoami', { ...token, 'x-requested-with': 'page' });
    expect(refused.statusCode).toBe(401);
    expect(refused.headers).not.toHaveProperty('www-authenticate');
  });

  it('end when the password changes', async () => {
    const token = await login(api);
    await api.put('/users/guest', { password: 'other', tags: 'administrator' });
    expect(await statusOf('GET', '/api/whoami', token)).toBe(401);
  });
});

describe('requests', () => {
  it('refuses a large body, whether or not it announces its length', async () => {
    const body = JSON.stringify({ arguments: { padding: 'x'.repeat(2 ** 20) } });
    expect(await statusOf('PUT', '/api/queues/%2F/q', {}, body)).toBe(413);
    expect(await statusOf('PUT', '/api/queues/%2F/q', { 'transfer-encoding': 'chunked' }, body)).toBe(413);
    expect(await api.names('/queues')).toEqual([]);
  });

  it('refuses what an AMQP client could not be sent', async () => {
    await api.queue('q');
    const nested = JSON.parse(`${'['.repeat(200)}${']'.repeat(200)}`);
    const answers = await Promise.all([
      api.queue('q'.repeat(256)),
      api.queue('r', { ['k'.repeat(256)]: 1 }),
      api.publish('', 'k'.repeat(256), 'x'),
      api.publish('', 'q', 'x', { message_id: 'm'.repeat(256) }),
      api.publish('', 'q', 'x', { priority: 256 }),
      api.publish('', 'q', 'x', { headers: { nested } }),
      api.publish('', 'q', 'x', { headers: { large: 'x'.repeat(140_000) } }),
      api.post('/exchanges/~/amq.default/publish', {
        routing_key: 'q',
        properties: {},
        payload: '{}',
        payload_encoding: 'base64',
      }),
    ]);
    expect(answers.map(({ status }) => status)).toEqual(answers.map(() => 400));
    expect(await api.take('q')).toEqual([]);
  });

  it('gives up on a filter that backtracks', async () => {
    await api.queue(`${'a'.repeat(60)}!`);
    const answer = await api.get(`/queues?page=1&use_regex=true&name=${encodeURIComponent('^(a+)+$')}`);
    expect(answer.body.reason).toContain('takes too long');
  });

  it.each(['50%', 'caf%E9'])('declares nothing for %s, which is not percent-encoded UTF-8', async (name) => {
    expect(await statusOf('PUT', `/api/queues/%2F/${name}`)).toBe(400);
    expect(await api.names('/queues')).toEqual([]);
  });

  it('takes dots in a path as a name', async () => {
    await api.queue('contents');
    expect(await statusOf('PUT', '/api/queues/%2F/.')).toBe(201);
    expect(await statusOf('DELETE', '/api/queues/%2F/./contents')).toBe(204);
    expect(await api.names('/queues')).toEqual(['.', 'contents']);
    for (const path of ['/../package.json', '/assets/../../../package.json', '/%2e%2e%2fpackage.json'])
      expect(await statusOf('GET', path)).toBe(404);
  });

  it('answers HEAD as it would GET, without the body', async () => {
    expect(await statusOf('HEAD', '/api/queues')).toBe(200);
    expect(await statusOf('HEAD', '/api/queues/%2F/missing')).toBe(404);
  });

  it('imports definitions that are uploaded as a form', async () => {
    const body = new FormData();
    body.set('file', new Blob([JSON.stringify({ queues: [{ name: 'q', vhost: '/' }] })]));
    await fetch(api.url('/definitions'), { method: 'POST', body, headers: { authorization: api.authorization } });
    expect(await api.names('/queues')).toEqual(['q']);
  });

  it('fails the health check and refuses publishes during an alarm', async () => {
    broker.model.setAlarm('memory', 'low on memory');
    expect((await api.get('/health/checks/alarms')).status).toBe(503);
    expect((await api.publish('', 'q', 'x')).status).toBe(503);
  });

  it("leaves the process's globals alone", async () => {
    await api.get('/overview');
    expect([Request, Response]).toEqual(globals);
  });
});

describe('the live tail', () => {
  const taps = () => broker.model.vhosts.get('/')!.exchanges.get('amq.topic')!.taps.size;
  function linesOf(response: IncomingMessage): any[] {
    const lines: any[] = [];
    createInterface({ input: response })
      .on('line', (line) => lines.push(JSON.parse(line)))
      .on('error', () => {});
    return lines;
  }
  const accountedFor = (lines) => lines.slice(1).reduce((sum, line) => sum + (line.count ?? 1), 0);
  async function flood(count: number, size: number): Promise<void> {
    const channel = await (await api.connect()).createConfirmChannel();
    for (let n = 0; n < count; n++) channel.publish('amq.topic', 'k', Buffer.alloc(size, 'x'));
    await channel.waitForConfirms();
  }

  it('shows messages without changing where they go, until the reader hangs up', async () => {
    const response = await send('GET', '/api/springhare/tail/%2F/amq.topic');
    const lines = linesOf(response);
    expect((await api.publish('amq.topic', 'k', 'hello')).body).toEqual({ routed: false });
    await expect
      .poll(() => lines)
      .toMatchObject([{ type: 'open' }, { type: 'message', routing_key: 'k', payload: 'hello' }]);
    response.destroy();
    await expect.poll(taps).toBe(0);
  });

  it('counts what is over its rate', async () => {
    const lines = linesOf(await send('GET', '/api/springhare/tail/%2F/amq.topic?max_rate=2'));
    await flood(200, 1);
    await expect.poll(() => accountedFor(lines)).toBe(200);
    expect(lines.length).toBeLessThan(100);
  });

  it('holds little for a reader that has stopped reading', async () => {
    const response = await send('GET', '/api/springhare/tail/%2F/amq.topic?max_rate=100000');
    await flood(1000, 40_000);
    const lines = linesOf(response);
    await expect.poll(() => accountedFor(lines)).toBe(1000);
    expect(lines.length).toBeLessThan(500);
  });

  it('ends when the user loses the permission', async () => {
    const response = await send('GET', '/api/springhare/tail/%2F/amq.topic');
    await api.delete('/permissions/~/guest');
    expect(await text(response)).toBe('{"type":"open"}\n');
    expect(taps()).toBe(0);
  });
});

describe('metrics', () => {
  it('have the names of RabbitMQ, in all and for each queue', async () => {
    await api.queue('a"b');
    await api.publish('', 'a"b', 'x');
    const lines = async (path: string) => (await text(await send('GET', path))).split('\n');
    expect(await lines('/metrics')).toEqual(
      expect.arrayContaining(['rabbitmq_queue_messages_ready 1', 'rabbitmq_global_messages_received_total 1']),
    );
    expect(await lines('/metrics/per-object')).toContain('rabbitmq_queue_messages_ready{vhost="/",queue="a\\"b"} 1');
    expect(await statusOf('GET', '/metrics', { authorization: '' })).toBe(401);
  });

  it('do not fall when a vhost is deleted, and count only what a user may see', async () => {
    await api.publish('', 'nowhere', 'x');
    expect((await (await api.user('management')).read('/overview')).message_stats.publish).toBe(0);
    await api.delete('/vhosts/~');
    expect((await api.read('/overview')).message_stats.publish).toBe(1);
  });
});
