import { JsonObject, policyJson, readPolicy } from '../../definitions/index.js';
import { type Api, created, deleted } from '../http/api.js';
import type { Call } from '../http/call.js';
import { badRequest, found } from '../http/errors.js';

const PATH = '/api/policies/:vhost/:name';

/** Tools list these beside policies. The broker has none of them, and says so to whoever tries to set one. */
const NOT_IMPLEMENTED = ['operator-policies', 'parameters', 'global-parameters', 'vhost-limits', 'user-limits'];

export function policyRoutes(api: Api): void {
  const { access } = api.management;
  const policymaker = api.for('policymaker');
  // A monitor sees every vhost, but may change policies only in those that it may enter.
  const vhostOf = (call: Call): string => (call.is('administrator') ? call.vhost() : call.session().vhost).name;

  api.get('/api/policies/:vhost?', (call) =>
    call.listJson(
      call.vhosts().flatMap(({ name }) => access.policiesIn(name).map(({ settings }) => policyJson(settings))),
    ),
  );
  api.get(PATH, (call) => policyJson(found(access.policies.get(call.vhost().name, call.param('name'))).settings));
  policymaker.put(PATH, async (call) => {
    const json = new JsonObject({ ...(await call.body()), name: call.param('name') });
    return created(access.policies.put(readPolicy(json, vhostOf(call))));
  });
  policymaker.delete(PATH, (call) => deleted(access.policies.delete(vhostOf(call), call.param('name'))));

  for (const feature of NOT_IMPLEMENTED) {
    api.get(`/api/${feature}/:scope?`, () => []);
    api.put(`/api/${feature}/*`, () => {
      throw badRequest(`${feature} are not implemented`);
    });
  }
}
