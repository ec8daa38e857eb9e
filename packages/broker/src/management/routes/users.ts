import type { User } from '../../access/index.js';
import { JsonObject, readGrants, readUser, refuseLimits, userJson } from '../../definitions/index.js';
import { type Api, created, deleted } from '../http/api.js';
import { badRequest, found } from '../http/errors.js';

const PATH = '/api/users/:user';

export function userRoutes(routes: Api): void {
  const api = routes.for('administrator');
  const { model, access } = api.management;
  const { users, permissions } = access;
  const json = ({ settings }: User): object => userJson(settings);

  api.get('/api/users', (call) => call.listJson(users.list().map(json)));
  api.get('/api/users/without-permissions', (call) => {
    const permitted = new Set(permissions.list().map(({ settings }) => settings.user));
    return call.listJson(
      users
        .list()
        .filter(({ settings }) => !permitted.has(settings.name))
        .map(json),
    );
  });
  api.post('/api/users/bulk-delete', async (call) => {
    const names = new JsonObject(await call.body()).list('users').map(String);
    access.requireAdministratorAfter([], names);
    for (const name of names) users.delete(name);
  });
  api.get(PATH, (call) => json(found(users.get(call.param('user')))));
  api.put(PATH, async (call) => {
    const body = await call.body();
    call.requireExpected(users.get(call.param('user')) !== undefined);
    if (body.tags === undefined) throw badRequest('tags_not_present');
    const given = new JsonObject({ ...body, name: call.param('user') });
    refuseLimits(given);
    const grants = readGrants(given);
    if (grants.some(({ vhost }) => !model.vhosts.has(vhost))) throw badRequest('vhost_or_user_not_found');
    const user = readUser(given);
    access.requireAdministratorAfter([user]);
    const isNew = users.put(user);
    for (const grant of grants) permissions.put(grant);
    return created(isNew);
  });
  api.delete(PATH, (call) => {
    access.requireAdministratorAfter([], [call.param('user')]);
    deleted(users.delete(call.param('user')));
  });
}
