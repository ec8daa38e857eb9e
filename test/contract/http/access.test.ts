import { describe, expect, it, onTestFinished } from 'vitest';
import { unique } from '../../support/target.js';
import { Api, useApi } from './api.js';

const api = useApi();
const everything = { configure: '.*', write: '.*', read: '.*' };
const statuses = (user: Api, paths: string[]) => Promise.all(paths.map(async (path) => (await user.get(path)).status));

describe('logging in', () => {
  it('asks for credentials when there are none', async () => {
    const response = await fetch(api.url('/whoami'));
    expect(response.status).toBe(401);
    expect(response.headers.get('www-authenticate')).toMatch(/^Basic realm=/);
  });

  it('refuses a wrong password, and a user without a management tag', async () => {
    expect((await new Api(api.target, `${api.username}:wrong`).get('/whoami')).status).toBe(401);
    const untagged = await api.user('');
    expect(await untagged.get('/whoami')).toMatchObject({ status: 401, body: { reason: 'Not management user' } });
  });

  it('says who is asking', async () => {
    const user = await api.user('management, monitoring');
    expect(await user.read('/whoami')).toMatchObject({ name: user.username, tags: ['management', 'monitoring'] });
  });
});

describe('tags and permissions', () => {
  it('hides a vhost from a user without permissions in it', async () => {
    await api.queue('secret');
    const user = await api.user('management');
    for (const path of ['/queues', '/exchanges', '/bindings', '/vhosts', '/connections', '/consumers', '/policies'])
      expect(await user.read(path)).toEqual([]);
    expect(await statuses(user, ['/queues/~', '/queues/~/secret', '/bindings/~'])).toEqual([401, 401, 401]);
    expect((await user.queue('q')).status).toBe(401);
  });

  it('keeps administration for administrators, and nodes for monitors', async () => {
    const paths = ['/users', '/permissions', '/definitions', '/nodes'];
    expect(await statuses(await api.user('management', everything), paths)).toEqual([401, 401, 401, 401]);
    const monitor = await api.user('monitoring');
    expect(await statuses(monitor, paths)).toEqual([401, 401, 401, 200]);
    expect(await monitor.names('/vhosts')).toContain(api.vhost);
    expect((await monitor.put(`/users/${monitor.username}`, { password: 'x', tags: 'administrator' })).status).toBe(
      401,
    );
    expect((await monitor.delete('/vhosts/~')).status).toBe(401);
  });

  it('tells a monitor that a vhost exists, and not what is in it', async () => {
    await api.queue('secret');
    const monitor = await api.user('monitoring');
    for (const path of ['/queues', '/exchanges', '/bindings', '/policies'])
      expect(await monitor.read(path)).toEqual([]);
    expect(await statuses(monitor, ['/queues/~', '/queues/~/secret', '/bindings/~'])).toEqual([401, 401, 401]);
  });

  it('applies configure, write and read patterns', async () => {
    await api.queue('theirs');
    await api.publish('', 'theirs', 'x');
    const user = await api.user('management', { configure: '^mine', write: '^mine', read: '^mine' });
    expect((await user.queue('mine')).status).toBe(201);
    expect((await user.queue('other')).status).toBe(401);
    expect((await user.delete('/queues/~/theirs')).status).toBe(401);
    expect((await user.delete('/queues/~/theirs/contents')).status).toBe(401);
    expect((await user.post('/bindings/~/e/amq.topic/q/mine')).status).toBe(401);
    expect((await user.take('theirs')) as any).toMatchObject({ error: 'not_authorised' });
    expect((await user.publish('', 'theirs', 'y')).body.reason).toContain('ACCESS_REFUSED');
    expect(await api.take('theirs')).toHaveLength(1);
  });

  it('lets only a policymaker set policies', async () => {
    const policy = { pattern: '.', definition: { 'max-length': 1 } };
    const user = await api.user('management', everything);
    expect((await user.put('/policies/~/p', policy)).status).toBe(401);
    expect((await (await api.user('policymaker', everything)).put('/policies/~/p', policy)).status).toBe(201);
    expect(await statuses(user, ['/policies/~', '/policies/~/p'])).toEqual([200, 401]);
  });
});

describe('administration', () => {
  it('gives the creator of a vhost every permission in it', async () => {
    expect(await api.read('/vhosts/~/permissions')).toEqual([{ user: api.username, vhost: api.vhost, ...everything }]);
    expect((await api.put('/vhosts/~', { description: 'Tests' })).status).toBe(204);
    expect(await api.read('/vhosts/~')).toMatchObject({ name: api.vhost, description: 'Tests' });
  });

  it('copies a user by password hash', async () => {
    const { password_hash, hashing_algorithm } = await api.read(`/users/${(await api.user('')).username}`);
    const name = unique('copy');
    onTestFinished(async () => void (await api.delete(`/users/${name}`)));
    const copy = { password_hash, hashing_algorithm, tags: ['management'] };
    expect((await api.put(`/users/${name}`, copy)).status).toBe(201);
    expect((await new Api(api.target, `${name}:pä:ss`).get('/whoami')).status).toBe(200);
    expect((await api.put(`/users/${name}`, { password: 'new', tags: 'management' })).status).toBe(204);
    expect((await new Api(api.target, `${name}:pä:ss`).get('/whoami')).status).toBe(401);
    expect((await api.delete(`/users/${name}`)).status).toBe(204);
    expect((await api.get(`/users/${name}`)).status).toBe(404);
  });

  it('gives a new user the permissions that come with it', async () => {
    const user = unique('user');
    onTestFinished(async () => void (await api.delete(`/users/${user}`)));
    await api.put(`/users/${user}`, { password: 'x', tags: '', permissions: { [api.vhost]: everything } });
    expect(await api.read(`/users/${user}/permissions`)).toEqual([{ user, vhost: api.vhost, ...everything }]);
  });

  it("lists a vhost's parameters of one kind, and finds none by name", async () => {
    expect(await api.read('/parameters/shovel/~')).toEqual([]);
    expect(await statuses(api, ['/parameters/shovel/~/none', '/global-parameters/none'])).toEqual([404, 404]);
  });

  it('sets, lists and clears permissions', async () => {
    const { username: user } = await api.user('');
    const path = `/permissions/~/${user}`;
    expect(await api.names('/users/without-permissions')).toContain(user);
    expect((await api.put(path, { ...everything, read: '(' })).status).toBe(400);
    expect((await api.put('/permissions/~/nobody', everything)).body.reason).toBe('vhost_or_user_not_found');
    expect((await api.put(path, everything)).status).toBe(201);
    expect((await api.put(path, { ...everything, read: '' })).status).toBe(204);
    expect(await api.read(`/users/${user}/permissions`)).toEqual([{ user, vhost: api.vhost, ...everything, read: '' }]);
    expect((await api.delete(path)).status).toBe(204);
    expect((await api.get(path)).status).toBe(404);
  });

  it('applies a policy to an existing queue', async () => {
    await api.queue('q');
    const policy = { pattern: '^q$', definition: { 'max-length': 1 } };
    expect((await api.put('/policies/~/short', policy)).status).toBe(201);
    expect(await api.read('/policies/~')).toEqual([
      { vhost: api.vhost, name: 'short', 'apply-to': 'all', priority: 0, ...policy },
    ]);
    for (const payload of ['old', 'new']) await api.publish('', 'q', payload);
    expect(await api.take('q')).toMatchObject([{ payload: 'new' }]);
    expect((await api.put('/policies/~/odd', { pattern: '.', definition: { odd: 1 } })).status).toBe(400);
    expect((await api.delete('/policies/~/short')).status).toBe(204);
    expect((await api.get('/policies/~/short')).status).toBe(404);
  });

  it("exports a vhost's definitions and imports them again", async () => {
    await api.queue('q', { 'x-max-length': 3 });
    await api.put('/exchanges/~/e', { type: 'topic', durable: true });
    await api.post('/bindings/~/e/e/q/q', { routing_key: 'a.#' });
    const definitions = await api.read('/definitions/~');
    expect((await api.read('/definitions')).queues).toContainEqual(expect.objectContaining({ vhost: api.vhost }));
    await api.delete('/vhosts/~');
    await api.put('/vhosts/~');
    expect((await api.post('/definitions/~', definitions)).status).toBe(204);
    expect((await api.publish('e', 'a.b', 'x')).body).toEqual({ routed: true });
    expect((await api.read('/queues/~/q')).arguments).toMatchObject({ 'x-max-length': 3 });
    expect((await api.post('/definitions', '{x')).status).toBe(400);
  });
});
