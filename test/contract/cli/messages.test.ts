import { beforeEach, describe, expect, it } from 'vitest';
import { rabbitmqVersion } from '../../support/target.js';
import { useApi } from '../http/api.js';
import { commandFor } from './command.js';

const api = useApi();
const springhare = commandFor(api);
const payloads = (messages) => messages.map((message) => message.payload);
const fill = async (queue: string, ...bodies: string[]) => {
  for (const body of bodies) await api.publish('', queue, body);
};

beforeEach(async () => void (await api.queue('q')));

describe('publish', () => {
  it('sends JSON with its type and headers', async () => {
    await api.post('/bindings/~/e/amq.direct/q/q', { routing_key: 'placed' });
    const flags = ['-e', 'amq.direct', '--type', 'Order', '-H', 'zip=007', '-H', 'n:=7', '--expiration', '1h'];
    expect(await springhare('publish', 'placed', '{"id":7}', ...flags).output()).toBe('Published 1 message.\n');
    const headers = { __TypeId__: 'Order', zip: '007', n: 7 };
    expect(await api.take('q')).toMatchObject([
      {
        payload: '{"id":7}',
        properties: { content_type: 'application/json', delivery_mode: 2, expiration: '3600000', headers },
      },
    ]);
  });

  it('sends each line of a file as Windows saves it', async () => {
    expect(await springhare.spawn('publish', 'q', '--lines', '--json').json('\uFEFFone\r\n\r\n[2]\r\n')).toEqual({
      published: 2,
    });
    expect(await api.take('q')).toMatchObject([
      { payload: 'one', properties: { content_type: 'text/plain' } },
      { payload: '[2]', properties: { content_type: 'application/json' } },
    ]);
  });

  it('keeps the bytes of lines that are not UTF-8, or that hold a Unicode line separator', async () => {
    const input = Buffer.concat([Buffer.from('caf\u00e9\n', 'latin1'), Buffer.from('a\u2028b\n')]);
    await springhare('publish', 'q', '--lines').output(input);
    expect(payloads(await api.take('q'))).toEqual([btoa('caf\u00e9'), 'a\u2028b']);
  });

  it('fails when the message reaches no queue', async () => {
    expect(await springhare('publish', 'nowhere', 'x').finish()).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining('nowhere'),
    });
  });
});

describe('get', () => {
  it('leaves the messages in their order, unmarked where the broker can', async () => {
    await fill('q', '1', '2', '3');
    expect(payloads(await springhare('get', 'q', '-n', '2', '--json').json())).toEqual(['1', '2']);
    const left = await api.take('q');
    expect(payloads(left)).toEqual(['1', '2', '3']);
    expect(left[0].redelivered).toBe(rabbitmqVersion !== undefined);
  });

  it("does not use up a quorum queue's delivery limit", async () => {
    await api.queue('strict', { 'x-queue-type': 'quorum', 'x-delivery-limit': 1 });
    await fill('strict', 'x');
    const { stdout, stderr } = await springhare('get', 'strict').finish();
    expect(stdout + stderr).toContain(rabbitmqVersion ? '--requeue' : '    x');
    expect(await api.take('strict')).toMatchObject([{ redelivered: false }]);
  });

  it('keeps a message from a delivery limit however often it is told to put it back', async () => {
    await api.queue('strict', { 'x-queue-type': 'quorum', 'x-delivery-limit': 2 });
    await fill('strict', 'x');
    for (let look = 0; look < 4; look++) {
      expect(await springhare('get', 'strict', '--requeue', '--json').json()).toMatchObject([{ payload: 'x' }]);
    }
  });

  it('removes what it prints, bytes intact, when asked to', async () => {
    await springhare('publish', 'q').output(Buffer.from([0, 255]));
    await fill('q', 'next');
    expect(await springhare('get', 'q', '--remove', '--json').json()).toMatchObject([
      { payload: 'AP8=', payload_encoding: 'base64' },
    ]);
    expect(payloads(await api.take('q'))).toEqual(['next']);
  });

  it('removes nothing when nobody reads its output', async () => {
    await fill('q', 'precious');
    const run = springhare.spawn('get', 'q', '--remove');
    run.child.stdout.destroy();
    await run.finish();
    await expect.poll(async () => payloads(await api.take('q'))).toEqual(['precious']);
  });

  it('shows control characters as text, and keeps them in JSON', async () => {
    const sly = '\u001b[2J\u009b\u202e\r';
    await api.publish('', 'q', sly, { headers: { [`k${sly}`]: `\nv${sly}` } });
    const [text, json] = [await springhare('get', 'q').output(), await springhare('get', 'q', '--json').output()];
    expect(text).toContain('\\u001b[2J\\u009b\\u202e\\u000d: \\u000av');
    expect((text + json).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
    expect(payloads(JSON.parse(json))).toEqual([sly]);
  });
});

describe('tail', () => {
  async function tail(...args: string[]) {
    const run = springhare.spawn('tail', 'amq.topic', '--json', ...args);
    await expect.poll(() => run.stderr).toContain('Showing');
    return run;
  }

  it('shows a message, and neither takes it nor hides that another is unroutable', async () => {
    await api.post('/bindings/~/e/amq.topic/q/q', { routing_key: 'order.*' });
    const run = await tail();
    expect((await api.publish('amq.topic', 'typo', 'lost')).body).toEqual({ routed: false });
    await api.publish('amq.topic', 'order.placed', 'seen\u2028');
    await expect.poll(() => run.stdout).toContain('"payload":"seen\\u2028"');
    expect(payloads(await api.take('q'))).toEqual(['seen\u2028']);
    run.child.kill('SIGINT');
    await run.ended;
  });

  it('binds a key of its own when asked to, and leaves no queue behind', async () => {
    const run = await tail('--bind', 'audit.#', '--count', '1');
    await api.publish('amq.topic', 'audit.login', 'seen');
    expect(await run.json()).toMatchObject({ exchange: 'amq.topic', routing_key: 'audit.login', payload: 'seen' });
    await expect.poll(() => api.names('/queues/~')).toEqual(['q']);
  });
});

it('purges a queue, and fails for one that does not exist', async () => {
  await fill('q', '1', '2');
  expect(await springhare('purge', 'q', '--json').json()).toEqual({ queue: 'q', purged: 2 });
  expect(await springhare('purge', 'gone').finish()).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('gone'),
  });
});

it('lists parked messages, and replays those that are chosen', async () => {
  await api.queue('q.parked');
  for (const id of ['a', 'b', 'c']) {
    const headers = {
      'x-exception-message': `${id} failed`,
      'x-original-queue': 'q',
      'x-original-routingKey': 'placed',
    };
    await api.publish('', 'q.parked', id, { message_id: id, headers });
  }
  expect(await springhare('parked', 'list').output()).toContain('q.parked');
  expect(await springhare('parked', 'replay', 'q', '--id', 'b').output()).toBe('Replayed 1 message.\n');
  expect(await springhare('parked', 'list', 'q').output()).toBe(
    ['ID  QUEUE  KEY     ERROR     BODY', 'a   q      placed  a failed  a', 'c   q      placed  c failed  c', ''].join(
      '\n',
    ),
  );
  expect(await springhare('parked', 'replay', 'q', '--json').json()).toEqual({ replayed: 2 });
  expect(payloads(await api.take('q'))).toEqual(['b', 'a', 'c']);
  expect((await springhare('parked', 'list', 'misspelt').finish()).status).toBe(1);
});
