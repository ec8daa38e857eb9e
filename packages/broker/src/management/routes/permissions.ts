import { JsonObject, readPermission, readTopicPermission } from '../../definitions/index.js';
import { type Api, created, deleted } from '../http/api.js';
import type { Call } from '../http/call.js';
import { badRequest, found } from '../http/errors.js';

interface Grant {
  readonly user: string;
  readonly vhost: string;
}

export function permissionRoutes(routes: Api): void {
  const api = routes.for('administrator');
  const { model, access } = api.management;
  const { users, permissions, topicPermissions } = access;

  /** Whether a grant is for the user, the vhost and the exchange that the path names, as far as it names them. */
  const inPath = (call: Call) => (grant: Grant) =>
    Object.entries(grant).every(([key, value]) => !call.has(key) || call.param(key) === value);
  const matching = (call: Call, grants: { list(): { settings: Grant }[] }): Grant[] => {
    if (call.has('vhost')) call.vhost();
    if (call.has('user')) found(users.get(call.param('user')));
    return grants
      .list()
      .map(({ settings }) => settings)
      .filter(inPath(call));
  };
  const grantIn = async (call: Call): Promise<JsonObject> => {
    const json = new JsonObject({ ...(await call.body()), user: call.param('user') });
    if (model.vhosts.has(call.param('vhost')) && users.get(call.param('user'))) return json;
    throw badRequest('vhost_or_user_not_found');
  };

  for (const [name, grants] of [
    ['permissions', permissions],
    ['topic-permissions', topicPermissions],
  ] as const) {
    for (const prefix of ['/api', '/api/vhosts/:vhost', '/api/users/:user']) {
      api.get(`${prefix}/${name}`, (call) => call.listJson(matching(call, grants)));
    }
    api.delete(`/api/${name}/:vhost/:user`, (call) => deleted(grants.deleteWhere(inPath(call))));
  }
  api.get('/api/permissions/:vhost/:user', (call) => found(matching(call, permissions)[0]));
  api.put('/api/permissions/:vhost/:user', async (call) => {
    const permission = readPermission(await grantIn(call), call.param('vhost'));
    call.requireExpected(access.mayEnter(permission.user, permission.vhost));
    return created(permissions.put(permission));
  });
  api.get('/api/topic-permissions/:vhost/:user', (call) => {
    const grants = matching(call, topicPermissions);
    return found(grants[0]) && grants;
  });
  api.put('/api/topic-permissions/:vhost/:user', async (call) =>
    created(topicPermissions.put(readTopicPermission(await grantIn(call), call.param('vhost')))),
  );
  api.delete('/api/topic-permissions/:vhost/:user/:exchange', (call) =>
    deleted(topicPermissions.deleteWhere(inPath(call))),
  );
}
