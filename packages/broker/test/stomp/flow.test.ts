import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { toTable } from '../../src/model/fields.js';
import { startBroker, TRANSPORTS } from './support.js';

describe.each(TRANSPORTS)('back-pressure over %s', (transport) => {
  it('leaves messages in the queue while a subscriber does not read, and serves others', async () => {
    const { connect, depth, model } = await startBroker();
    const [stalled, sender] = [await connect(transport), await connect()];
    await stalled.call('SUBSCRIBE', { id: 1, destination: 'q' });
    stalled.socket.pause();
    const body = 'x'.repeat(100_000);
    for (let i = 0; i < 300; i++) await sender.call('SEND', { destination: 'q', i }, body);
    expect(depth('q')).toBeGreaterThan(100);
    expect([...model.sessions][0]!.connection!.socket).toMatchObject({ writableNeedDrain: true });

    stalled.socket.resume();
    expect((await stalled.take(300)).map(({ headers }) => Number(headers.i))).toEqual([...Array(300).keys()]);
  });

  it('stops reading from a client that does not read its receipts, and loses none', async () => {
    const { connect, model } = await startBroker();
    const client = await connect(transport);
    const socket: any = [...model.sessions][0]!.connection!.socket;
    client.socket.pause();
    const receipt = 'r'.repeat(50_000);
    for (let i = 0; i < 500; i++) client.send('BEGIN', { transaction: 't', receipt });
    await expect.poll(() => socket.isPaused() && socket.writableNeedDrain).toBe(true);
    expect(socket.writableLength).toBeLessThan(2_000_000);

    client.socket.resume();
    await expect.poll(() => client.frames.length).toBe(500);
  });

  it('holds publishers during an alarm, lets subscribers drain, and then carries on in order', async () => {
    const { connect, model, depth } = await startBroker();
    const [sender, subscriber] = [await connect(transport), await connect(transport)];
    await sender.call('SEND', { destination: 'q' }, 'before');
    model.setAlarm('test', 'testing');
    sender.send('SEND', { destination: 'q' }, 'first');
    sender.send('SEND', { destination: 'q', receipt: 'held' }, 'second');
    await expect.poll(() => ([...model.sessions][0]!.connection!.socket as any).isPaused()).toBe(true);
    await subscriber.call('SUBSCRIBE', { id: 1, destination: 'q', ack: 'client' });
    await subscriber.call('ACK', { id: (await subscriber.next()).headers.ack });
    expect([depth('q'), sender.frames, subscriber.frames]).toEqual([0, [], []]);

    model.setAlarm('test', undefined);
    await sender.next('RECEIPT');
    expect(await subscriber.texts(2)).toEqual(['first', 'second']);
  });
});

it('gives no more messages to a WebSocket that closes without reading', async () => {
  const { connect, depth, model } = await startBroker();
  const [leaving, sender] = [await connect('WebSocket'), await connect()];
  await leaving.call('SUBSCRIBE', { id: 1, destination: 'q' });
  const socket: any = [...model.sessions][0]!.connection!.socket;
  leaving.socket.pause();
  while (!depth('q')) await sender.call('SEND', { destination: 'q' }, 'x'.repeat(300_000));
  const { bytesRead } = socket;
  leaving.socket.close();
  await expect.poll(() => socket.bytesRead).toBeGreaterThan(bytesRead);
  leaving.socket.resume();
  await leaving.expectClose();
  expect(depth('q')).toBe(1);
});

it('carries out what a blocked client sent before it closed its end, and answers it', async () => {
  const { connect, model, depth } = await startBroker();
  const client = await connect();
  const socket: any = [...model.sessions][0]!.connection!.socket;
  model.setAlarm('test', 'testing');
  client.socket.end('SEND\ndestination:q\n\n\0SEND\ndestination:q\nreceipt:r\n\n\0');
  await expect.poll(() => socket.isPaused()).toBe(true);
  model.setAlarm('test', undefined);
  await client.next('RECEIPT');
  await client.expectClose();
  expect(depth('q')).toBe(2);
});

describe('receipts with a data directory', () => {
  async function durableBroker() {
    const dataDir = mkdtempSync(join(tmpdir(), 'springhare-stomp-'));
    onTestFinished(() => rmSync(dataDir, { recursive: true }));
    return { dataDir, ...(await startBroker({ dataDir })) };
  }

  /** Keeps the next flush from ending until the returned function is called. */
  function holdFlush(model) {
    const held = vi.spyOn(model, 'whenFlushed').mockImplementationOnce(() => {});
    return async (error?) => {
      await expect.poll(() => held.mock.calls.length).toBeGreaterThan(0);
      (held.mock.calls[0]![0] as any)(error);
    };
  }

  const SEND = 'SEND\ndestination:q\npersistent:true\n';

  it.each([
    ['SEND', `${SEND}receipt:r\n\n\0`],
    ['COMMIT', `BEGIN\ntransaction:t\n\n\0${SEND}transaction:t\n\n\0COMMIT\ntransaction:t\nreceipt:r\n\n\0`],
    ['DISCONNECT', `${SEND}\n\0DISCONNECT\nreceipt:r\n\n\0`],
  ])('wait for the disk after %s', async (_, frames) => {
    const { connect, model, depth } = await durableBroker();
    const client = await connect();
    const finishFlush = holdFlush(model);
    client.write(frames);
    await expect.poll(() => depth('q')).toBe(1);
    await connect();
    expect(client.frames).toEqual([]);
    await finishFlush();
    await client.next('RECEIPT');
  });

  it('give way to an error when the disk fails', async () => {
    const { connect, model } = await durableBroker();
    const client = await connect();
    const finishFlush = holdFlush(model);
    client.write(`${SEND}receipt:r\n\n\0DISCONNECT\nreceipt:d\n\n\0`);
    await finishFlush(new Error('no space left'));
    await client.expectClose();
    expect(client.frames.map(({ command, text }) => [command, text])).toEqual([
      ['ERROR', 'INTERNAL_ERROR - could not write to disk: no space left'],
    ]);
  });

  it('come before the first message of a subscription', async () => {
    const client = await (await durableBroker()).connect();
    client.write(`${SEND}\n\0SUBSCRIBE\nid:1\ndestination:q\nreceipt:r\n\n\0`);
    await expect.poll(() => client.frames.map(({ command }) => command)).toEqual(['RECEIPT', 'MESSAGE']);
  });

  it('vouch for a durable subscription and its messages across a restart', async () => {
    const { broker, connect, dataDir } = await durableBroker();
    const subscription = { id: 'reader', destination: '/topic/news', durable: true, 'auto-delete': false };
    const before = await connect();
    await before.call('SUBSCRIBE', { ...subscription, ack: 'client' });
    await before.call('SEND', { destination: '/topic/news', persistent: true }, 'kept');
    await broker.close();

    const after = await (await startBroker({ dataDir })).connect();
    await after.call('SUBSCRIBE', subscription);
    expect(await after.texts(1)).toEqual(['kept']);
  });
});

it('delays a message by its x-delay header', async () => {
  const { connect, model } = await startBroker();
  const definition = { name: 'later', type: 'x-delayed-message', durable: false, autoDelete: false, internal: false };
  model.vhosts.get('/')!.declareExchange({ ...definition, arguments: toTable({ 'x-delayed-type': 'fanout' }) });
  const client = await connect();
  await client.call('SUBSCRIBE', { id: 1, destination: '/exchange/later' });
  client.write(
    'SEND\ndestination:/exchange/later\nx-delay:200\n\ndelayed\0SEND\ndestination:/exchange/later\n\nprompt\0',
  );
  expect(await client.texts(2)).toEqual(['prompt', 'delayed']);
});
