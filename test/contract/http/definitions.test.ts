import { createHash } from 'node:crypto';
import { expect, it, onTestFinished } from 'vitest';
import { rabbitmqVersion, unique } from '../../support/target.js';
import { Api, useApi } from './api.js';

const api = useApi();
/** RabbitMQ 3.10 is stricter with these. */
const since4 = it.skipIf(rabbitmqVersion?.startsWith('3.'));

function hashOf(algorithm: string) {
  const salt = Buffer.from('salt');
  return Buffer.concat([salt, createHash(algorithm).update(salt).update('secret').digest()]).toString('base64');
}

async function importUser(user: object, heading = {}) {
  const name = unique('user');
  onTestFinished(async () => void (await api.delete(`/users/${name}`)));
  expect((await api.post('/definitions', { ...heading, users: [{ name, ...user }] })).status).toBe(204);
  return name;
}

it.each([
  ['an MD5 hash from 3.0', '3.0.4', { password_hash: hashOf('md5') }, 200],
  ['an MD5 hash from 3.5', '3.5.7', { password_hash: hashOf('md5') }, 200],
  ['an MD5 hash from 3.6', '3.6.0', { password_hash: hashOf('md5') }, 401],
  ['a SHA-256 hash from 3.10', '3.10.1', { password_hash: hashOf('sha256') }, 200],
  ['a hash with a line end', '4.1.0', { password_hash: `${hashOf('sha256')}\n` }, 200],
  ['an unknown algorithm', '4.1.0', { password_hash: hashOf('sha256'), hashing_algorithm: 'bcrypt' }, 401],
  ['a password and an unknown algorithm', '4.1.0', { password: 'secret', hashing_algorithm: 'plain' }, 200],
  ['the flag from before tags', '2.5.1', { password: 'secret', tags: undefined, administrator: true }, 200],
])('imports a user with %s', async (_, rabbit_version, user, status) => {
  const name = await importUser({ tags: 'management', ...user }, { rabbit_version });
  expect((await new Api(api.target, `${name}:secret`).get('/whoami')).status).toBe(status);
});

it('imports the permissions that a user brings along', async () => {
  const permissions = { [api.vhost]: { configure: '', write: '', read: '^a' } };
  const name = await importUser({ password: 'secret', tags: '', permissions });
  expect(await api.read(`/permissions/~/${name}`)).toMatchObject({ read: '^a' });
});

since4('imports queues as far as they can be declared, and passes over the default exchange', async () => {
  const queues = [
    { name: 'twice' },
    { name: 'twice', durable: false },
    { name: 'typed', type: 'quorum' },
    { name: 'transient', durable: false, arguments: { 'x-queue-type': 'quorum' } },
  ];
  expect((await api.post('/definitions/~', { queues, exchanges: [{ name: '', type: 'direct' }] })).status).toBe(204);
  expect(await api.names('/queues/~')).toEqual(['twice', 'typed']);
  expect(await api.read('/queues/~/typed')).toMatchObject({ type: 'classic' });
});

since4.each([
  [{ 'max-age': '1D' }, 'all', true],
  [{ 'stream-max-segment-size-bytes': 1000 }, 'queues', true],
  [{ 'initial-cluster-size': 3 }, 'queues', true],
  [{}, 'streams', true],
  [{ 'queue-master-locator': 'min-masters' }, 'queues', false],
])('imports a policy with %j for %s', async (definition, applyTo, routed) => {
  const policy = {
    name: 'p',
    pattern: '^q',
    'apply-to': applyTo,
    definition: { ...definition, 'max-length': 0, overflow: 'reject-publish' },
  };
  expect((await api.post('/definitions/~', { policies: [policy], queues: [{ name: 'q' }] })).status).toBe(204);
  expect((await api.publish('', 'q', '')).body.routed === true).toBe(routed);
});

it.each(['queues', 'exchanges'])('drops a line break from the name of one of the %s', async (kind) => {
  const body = { type: 'direct', durable: true };
  for (const _ of ['first', 'again']) expect((await api.put(`/${kind}/~/a%0D%0Ab`, body)).status).toBe(201);
  expect((await api.get(`/${kind}/~/a%0D%0Ab`)).status).toBe(404);
  expect((await api.delete(`/${kind}/~/a%0D%0Ab`)).status).toBe(404);
  expect(await api.read(`/${kind}/~/ab`)).toMatchObject({ name: 'ab' });
  expect((await api.put(`/${kind}/~/ab`, body)).status).toBe(204);
});

since4('keeps a line break in an imported name', async () => {
  await api.post('/definitions/~', { queues: [{ name: 'a\nb' }] });
  expect(await api.read('/queues/~/a%0Ab')).toMatchObject({ name: 'a\nb' });
});
