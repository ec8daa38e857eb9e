import { describe, expect, it } from 'vitest';
import { unique } from '../../support/target.js';
import { RawClient } from './raw-client.js';
import { onRabbitmq3, TRANSPORTS, useStomp } from './setup.js';

const { target, connect, queueName, depth } = useStomp();

describe.each(TRANSPORTS)('a STOMP connection over %s', (transport) => {
  const open = () => RawClient.open(target, transport);

  it.each([
    [undefined, '1.0'],
    ['1.0,1.1', '1.1'],
    ['1.2,1.0,1.1', '1.2'],
    ['1.1,2.0', '1.1'],
  ])('answers accept-version %s with %s', async (accepted, version) => {
    const { connected } = await connect(transport, { 'accept-version': accepted });
    expect(connected.head).toMatch(
      new RegExp(`^CONNECTED\nserver:RabbitMQ/.+\nsession:session-[\\w-]{22}\nheart-beat:0,0\nversion:${version}$`),
    );
  });

  it('takes STOMP for CONNECT, and guest for a missing login', async () => {
    const client = await open();
    client.send('STOMP', { 'accept-version': '1.2', host: '/' });
    await client.next('CONNECTED');
    await client.call('SEND', { destination: '/topic/nobody', 'user-id': 'guest' });
  });

  it.each([
    [{ 'accept-version': '2.0' }, 'Version mismatch', 'Supported versions are 1.0,1.1,1.2\n'],
    [{ login: 'guest', passcode: 'wrong' }, 'Bad CONNECT', "Access refused for user 'guest'"],
    [{ login: 'nobody', passcode: 'guest' }, 'Bad CONNECT', "Access refused for user 'nobody'"],
    [{ host: 'nowhere' }, 'Bad CONNECT', "Virtual host 'nowhere' access denied"],
  ])('refuses CONNECT with %o', async (headers, message, detail) => {
    const [actualMessage, actualDetail] = await (await open()).refused('CONNECT', headers);
    expect([actualMessage, actualDetail!.trim()]).toEqual([message, detail.trim()]);
  });

  it('does nothing for a client that has not logged in', async () => {
    const client = await open();
    expect(await client.refused('SEND', { destination: '/queue/a' })).toEqual([
      'Illegal command',
      'You must log in using CONNECT first',
    ]);
  });

  it('answers an unknown command with an error, and carries on', async () => {
    const client = await connect(transport);
    client.send('WRONGCOMMAND');
    const error = await client.next('ERROR');
    expect(error.head).toBe(
      'ERROR\nmessage:Bad command\ncontent-type:text/plain\nversion:1.0,1.1,1.2\ncontent-length:43',
    );
    expect(error.text).toBe('Could not interpret command "WRONGCOMMAND"\n');
    await client.call('BEGIN', { transaction: 't' });
  });

  // RabbitMQ 3.10 closes a WebSocket before it has sent the last frames.
  it.skipIf(onRabbitmq3 && transport === 'WebSocket')('answers DISCONNECT with its receipt, and closes', async () => {
    const queue = queueName();
    const client = await connect(transport);
    for (let i = 0; i < 100; i++) client.send('SEND', { destination: `/queue/${queue}` }, `${i}`);
    await client.call('DISCONNECT');
    await client.expectClose();
    await expect.poll(() => depth(queue)).toBe(100);
  });

  it('reads frames that are split, joined, padded or ended with CRLF', async () => {
    const topic = `/topic/${unique('split')}`;
    const client = await connect(transport);
    await client.call('SUBSCRIBE', { id: 1, destination: topic });
    for (const character of `SEND\r\ndestination:${topic}\r\n\r\none\0`) client.write(character);
    client.write(`\n\0\r\nSEND\ndestination:${topic}\n\ntwo\0\nSEND\ndestination:${topic}\n\n\0`);
    expect(await client.texts(3)).toEqual(['one', 'two', '']);
  });

  it.each([
    ['a header without a colon', 'SEND\ndestination\n\n\0'],
    ['an unknown escape', 'SEND\ndestination:/topic/a\nname:\\t\n\n\0'],
    ['a content-length that is too short', 'SEND\ndestination:/topic/a\ncontent-length:1\n\nabc\0'],
  ])('closes on %s', async (_, frame) => {
    const client = await connect(transport);
    client.write(frame);
    await client.expectClose();
  });

  it.each([
    ['0,0', '0,0'],
    ['10000,20000', '20000,10000'],
    ['0,500', '1000,0'],
    ['2999,0', '0,2000'],
  ])('answers heart-beat %s with %s', async (asked, given) => {
    expect((await connect(transport, { 'heart-beat': asked })).connected.headers['heart-beat']).toBe(given);
  });
});

it('sends heart-beats, keeps a client that sends its own, and drops a silent one', async () => {
  await Promise.all(
    TRANSPORTS.map(async (transport) => {
      const beating = await connect(transport, { 'heart-beat': '1000,1000' });
      const timer = setInterval(() => beating.write('\n'), 200);
      const silent = await connect(transport, { 'heart-beat': '1000,0' });
      await silent.expectClose().finally(() => clearInterval(timer));
      expect(silent.heartBeats).toBe(0);
      await beating.call('BEGIN', { transaction: 't' });
      expect(beating.heartBeats).toBeGreaterThan(0);
    }),
  );
});
