import { expect, it } from 'vitest';
import { useApi } from '../../../../test/contract/http/api.js';

const api = useApi();
const ALL = { configure: '.*', write: '.*', read: '.*' };

it.for(['logout', 'a new password'])('a tail shows nothing more after %s, and ends', async (cause) => {
  const user = await api.user('management', ALL);
  const headers = { authorization: `Bearer ${(await user.post('/springhare/session')).body.token}` };
  const tail = await fetch(api.url('/springhare/tail/~/amq.fanout'), { headers });
  await api.publish('amq.fanout', '', 'before');
  if (cause === 'logout') await fetch(api.url('/springhare/session'), { method: 'DELETE', headers });
  else await api.put(`/users/${user.username}`, { password: 'new', tags: 'management' });
  await api.publish('amq.fanout', '', 'after');
  expect((await tail.text()).match(/before|after/g)).toEqual(['before']);
});

it('a token does not work again when an import brings the old password back', async () => {
  const user = await api.user('management', ALL);
  const headers = { authorization: `Bearer ${(await user.post('/springhare/session')).body.token}` };
  const before = await api.read(`/users/${user.username}`);
  await api.put(`/users/${user.username}`, { password: 'new', tags: 'management' });
  await api.post('/definitions', { users: [before] });
  expect([(await user.get('/whoami')).status, (await fetch(api.url('/whoami'), { headers })).status]).toEqual([
    200, 401,
  ]);
});

it('refuses every way to be left without an administrator', async () => {
  for (const { status, body } of [
    await api.put('/users/guest', { password: 'guest', tags: 'admin' }),
    await api.put('/users/guest', { tags: 'administrator' }),
    await api.delete('/users/guest'),
    await api.post('/users/bulk-delete', { users: ['guest'] }),
    await api.post('/definitions', { users: [{ name: 'guest', password: 'guest', tags: [] }] }),
  ])
    expect([status, body.reason]).toEqual([400, expect.stringContaining('no user with the tag administrator')]);
});
