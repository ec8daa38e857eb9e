import { once } from 'node:events';
import { Client, type IMessage, Versions } from '@stomp/stompjs';
import { describe, expect, it, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { useStomp } from './setup.js';

const { target, queueName } = useStomp();

async function activate(config = {}): Promise<Client> {
  const client = new Client({ reconnectDelay: 0, ...config });
  client.webSocketFactory = () => new WebSocket(target.webStompUrl, client.stompVersions.protocolVersions());
  onTestFinished(() => client.deactivate());
  await new Promise((resolve) => {
    client.onConnect = resolve;
    client.activate();
  });
  return client;
}

describe('@stomp/stompjs', () => {
  it.each(['1.0', '1.1', '1.2'])('sends, nacks and acks in version %s', async (version) => {
    const client = await activate({ stompVersions: new Versions([version]) });
    expect(client.connectedVersion).toBe(version);
    const destination = `/queue/${queueName()}`;
    const seen: IMessage[] = [];
    const acked = new Promise((resolve) => client.watchForReceipt('acked', resolve));
    const settle = (message: IMessage) =>
      seen.push(message) === 1 ? message.nack() : message.ack({ receipt: 'acked' });
    client.subscribe(destination, settle, { ack: 'client-individual' });
    client.publish({ destination, body: 'Älä sinä ✓', headers: { colour: 'red' } });
    await acked;
    expect(seen.map(({ body, headers }) => [body, headers.colour, headers.redelivered])).toEqual([
      ['Älä sinä ✓', 'red', 'false'],
      ['Älä sinä ✓', 'red', 'true'],
    ]);
  });

  it('sends a large frame in pieces, inside a transaction', async () => {
    const client = await activate({ splitLargeFrames: true });
    const destination = `/queue/${queueName()}`;
    const received = new Promise<IMessage>((resolve) => client.subscribe(destination, resolve));
    const transaction = client.begin();
    const body = 'x'.repeat(100_000);
    client.publish({ destination, body, headers: { transaction: transaction.id, odd: 'a:b\n\\' } });
    transaction.commit();
    const message = await received;
    expect([message.body === body, message.headers.odd]).toEqual([true, 'a:b\n\\']);
  });
});

describe('the Web STOMP endpoint', () => {
  it.each([
    [['v10.stomp', 'v12.stomp', 'v11.stomp', 'mqtt'], 'v12.stomp'],
    [[], ''],
  ])('answers the subprotocols %j with "%s"', async (offered, chosen) => {
    const socket = new WebSocket(target.webStompUrl, offered);
    await once(socket, 'open');
    socket.close();
    expect(socket.protocol).toBe(chosen);
  });

  it('sends each frame as one text message', async () => {
    const socket = new WebSocket(target.webStompUrl);
    const messages: unknown[] = [];
    socket.on('message', (data, isBinary) => messages.push([`${data}`.split('\n')[0], isBinary]));
    await once(socket, 'open');
    socket.send('CONNECT\n\n\0BEGIN\ntransaction:t\nreceipt:1\n\n\0ABORT\ntransaction:t\nreceipt:2\n\n\0');
    await expect.poll(() => messages.length).toBe(3);
    socket.send('DISCONNECT\n\n\0');
    expect((await once(socket, 'close'))[0]).toBe(1000);
    expect(messages).toEqual([
      ['CONNECTED', false],
      ['RECEIPT', false],
      ['RECEIPT', false],
    ]);
  });

  it('is at /ws alone', async () => {
    const [error] = await once(new WebSocket(target.webStompUrl.replace(/ws$/, 'other')), 'error');
    expect(error.message).toContain('404');
  });
});
