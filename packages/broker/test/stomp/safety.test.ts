import { once } from 'node:events';
import { connect as connectTcp } from 'node:net';
import { describe, expect, it } from 'vitest';
import { WebSocket } from 'ws';
import { mutatedInput, randomSource } from './fuzz.js';
import { startBroker, TRANSPORTS } from './support.js';

describe.each(TRANSPORTS)('a client over %s', (transport) => {
  it('may send a body of maxMessageSize, and is refused one byte more', async () => {
    const client = await (await startBroker({ maxMessageSize: 1000 })).connect(transport);
    await client.call('SEND', { destination: 'q' }, 'x'.repeat(1000));
    expect(await client.refused('SEND', { destination: 'q' }, 'x'.repeat(1001))).toEqual([
      'Frame too large',
      'Its body exceeds 1000 bytes.\n',
    ]);
    await client.expectClose();
  });

  it('is closed if it does not log in in time', async () => {
    const client = await (await startBroker({ handshakeTimeout: 1000 })).open(transport);
    expect((await client.next('ERROR')).text).toBe('No CONNECT within 1000 ms');
    await client.expectClose();
  });

  it('gets one try at a password, which is not logged', async () => {
    const { open, log } = await startBroker();
    const client = await open(transport);
    client.write('CONNECT\nlogin:guest\npasscode:hunter2\n\n\0CONNECT\n\n\0');
    await client.expectClose();
    expect(client.frames.map(({ command }) => command)).toEqual(['ERROR']);
    expect(log.warnings).toEqual([expect.stringMatching(/Access refused for user 'guest'$/)]);
  });

  it('is listed as a connection, and told when the broker closes it', async () => {
    const { connect, model, broker } = await startBroker();
    const [killed, stopped] = [await connect(transport), await connect(transport)];
    const [session] = model.sessions;
    expect(session!.connection!.protocol).toBe(transport === 'TCP' ? 'STOMP 1.2' : 'Web STOMP 1.2');
    session!.kill('closed by an operator');
    expect((await killed.next('ERROR')).text).toBe('CONNECTION_FORCED - closed by an operator');
    await killed.expectClose();
    await broker.close();
    expect((await stopped.next('ERROR')).text).toContain('shutdown');
  });

  it('gets every byte of a binary body', async () => {
    const client = await (await startBroker()).connect(transport);
    const kinds: unknown[] = [];
    client.socket.on('message', (_, isBinary) => kinds.push(isBinary));
    client.send('SUBSCRIBE', { id: 1, destination: 'q' });
    for (const body of [Buffer.of(0xff, 0), Buffer.from('é')])
      client.send('SEND', { destination: 'q', 'content-length': 2 }, body);
    expect((await client.take(2)).map(({ body }) => body.toString('hex'))).toEqual(['ff00', 'c3a9']);
    expect(kinds).toEqual(transport === 'TCP' ? [] : [true, false]);
  });
});

describe('web pages', () => {
  async function handshake(url: string, options) {
    const socket = new WebSocket(url, options);
    const outcome = await once(socket, 'open').then(
      () => 'open',
      (error) => error.message,
    );
    socket.terminate();
    return outcome;
  }

  it('reach the WebSocket only from this machine or an allowed origin', async () => {
    const { broker, log } = await startBroker({ allowedOrigins: ['https://shop.example'] });
    const url = broker.webStompUrl!;
    for (const origin of ['http://localhost:5173', 'https://shop.example'])
      expect(await handshake(url, { origin })).toBe('open');
    const rebound = { origin: 'http://other.example', headers: { host: 'other.example' } };
    for (const options of [{ origin: 'https://other.example' }, { origin: 'null' }, rebound])
      expect(await handshake(url, options)).toContain('403');
    expect(log.warnings[0]).toContain("Origin 'https://other.example' is not allowed");
  });

  it('cannot post frames to the TCP port in an HTTP request', async () => {
    const { open, queues } = await startBroker();
    const client = await open();
    client.write('POST / HTTP/1.1\r\nHost: localhost\r\n\r\n\0CONNECT\n\n\0SEND\ndestination:q\n\n\0');
    await client.expectClose();
    expect(queues.size).toBe(0);
  });
});

it('closes a socket that never finishes its WebSocket handshake', async () => {
  const { broker } = await startBroker({ handshakeTimeout: 50 });
  const socket = connectTcp(Number(new URL(broker.webStompUrl!).port), '127.0.0.1').resume();
  await expect.poll(() => socket.destroyed).toBe(true);
});

it('closes a WebSocket whose message is larger than any frame', async () => {
  const client = await (await startBroker({ maxMessageSize: 1000 })).connect('WebSocket');
  client.write('\n'.repeat(100_000));
  expect((await once(client.socket, 'close'))[0]).toBe(1009);
});

it('names a header that it cannot use, and carries on', async () => {
  const { connect, queues } = await startBroker();
  const client = await connect();
  const long = 'é'.repeat(128);
  for (const [command, name, value] of [
    ['SEND', 'priority', 256],
    ['SEND', 'timestamp', 'now'],
    ['SEND', 'correlation-id', long],
    ['SEND', 'destination', long],
    ['SEND', 'x-message-ttl', '1.5'],
    ['SUBSCRIBE', 'ack', 'manual'],
    ['SUBSCRIBE', 'prefetch-count', -1],
  ] as const) {
    const refusal = await client.refused(command, { destination: 'q', [name]: value });
    expect(refusal).toEqual(['Invalid header', expect.stringContaining(`'${name}'`)]);
  }
  expect(queues.size).toBe(0);
});

it('refuses a transaction before it can raise the memory alarm, and frees what it held', async () => {
  const { connect, model } = await startBroker({ memoryLimit: 100_000 });
  const client = await connect();
  client.send('BEGIN', { transaction: 't' });
  for (let i = 0; i < 20; i++) client.send('SEND', { destination: 'q', transaction: 't' }, 'x'.repeat(10_000));
  expect((await client.next('ERROR')).headers.message).toBe('Transaction too large');
  expect(model.memory.used).toBe(0);
});

it('survives damaged frames without an unexpected error or a leak', async () => {
  const { connect, model, log } = await startBroker();
  const random = randomSource(3);
  for (let run = 0; run < Number(process.env.FUZZ_RUNS ?? 200); run++) {
    const { socket } = await connect();
    const inputs = Array.from({ length: 4 }, () => mutatedInput(random));
    await once(socket.end(Buffer.concat(inputs)), 'close');
  }
  expect(log.errors).toEqual([]);
  expect(model.sessions.size).toBe(0);
});
