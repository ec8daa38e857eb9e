import { describe, expect, it } from 'vitest';
import { useApi } from '../http/api.js';
import { RawClient, type Transport } from './raw-client.js';
import { TRANSPORTS } from './setup.js';

const api = useApi({ stompPort: 0, webStompPort: 0 });
const EVERYTHING = { configure: '.*', write: '.*', read: '.*' };

async function loginHeaders(permissions?) {
  return { login: (await api.user('', permissions)).username, passcode: 'pä:ss', host: api.vhost };
}

async function connect(permissions, transport?: Transport) {
  const headers = await loginHeaders(permissions);
  return { user: headers.login, client: await RawClient.connect(api.target, transport, headers) };
}

describe.each(TRANSPORTS)('a STOMP user over %s', (transport) => {
  it('works in the vhost that the host header names', async () => {
    const { client } = await connect(EVERYTHING, transport);
    await client.call('SEND', { destination: '/queue/q' }, 'here');
    expect((await api.take('q')).map(({ payload }) => payload)).toEqual(['here']);
  });

  it('is listed by management, which can close the connection', async () => {
    const { client } = await connect(EVERYTHING, transport);
    const protocol = transport === 'TCP' ? 'STOMP 1.2' : 'Web STOMP 1.2';
    await expect.poll(() => api.read('/vhosts/~/connections'), { interval: 100 }).toMatchObject([{ protocol }]);
    const [name] = await api.names('/vhosts/~/connections');
    await api.delete(`/connections/${encodeURIComponent(name)}`);
    await client.expectClose();
  });
});

describe('a STOMP user', () => {
  it('is kept out of a vhost without permissions', async () => {
    expect(await (await RawClient.open(api.target)).refused('CONNECT', await loginHeaders())).toEqual([
      'Bad CONNECT',
      `Virtual host '${api.vhost}' access denied`,
    ]);
  });

  it.each([
    ['configure', 'SEND', '/queue/q'],
    ['write', 'SEND', '/topic/a'],
    ['read', 'SUBSCRIBE', '/queue/q'],
  ])('needs the %s permission to %s %s', async (permission, command, destination) => {
    const { client } = await connect({ ...EVERYTHING, [permission]: '^$' });
    expect((await client.refused(command, { destination }))[0]).toBe('access_refused');
    await client.expectClose();
  });

  it.each(['SEND', 'SUBSCRIBE'])('is held to topic permissions on %s', async (command) => {
    const { client, user } = await connect(EVERYTHING);
    await api.put(`/topic-permissions/~/${user}`, { exchange: 'amq.topic', write: '^{username}', read: '^{username}' });
    await client.call(command, { destination: `/topic/${user}.inbox` });
    expect((await client.refused(command, { destination: '/topic/other.inbox' }))[0]).toBe('access_refused');
  });
});
