import { missingFeatureOf, refuseKeys } from '../../access/index.js';
import { JsonObject, policyJson, readPolicy } from '../../definitions/index.js';
import { type Api, created, deleted } from '../http/api.js';
import { badRequest, found, notFound } from '../http/errors.js';

const PATH = '/api/policies/:vhost/:name';

/**
 * Tools list these beside policies. The broker has none of them, and says so to whoever tries to set one. Each has
 * the paths that list it, and a longer path names one item.
 */
const NOT_IMPLEMENTED = {
  'operator-policies': ['', '/:vhost'],
  parameters: ['', '/:component', '/:component/:vhost'],
  'global-parameters': [''],
  'vhost-limits': ['', '/:vhost'],
  'user-limits': ['', '/:user'],
};

export function policyRoutes(api: Api): void {
  const { access } = api.management;
  const policymaker = api.for('policymaker');

  api.get('/api/policies/:vhost?', (call) =>
    call.listJson(
      call.vhosts().flatMap(({ name }) => access.policiesIn(name).map(({ settings }) => policyJson(settings))),
    ),
  );
  policymaker.get(PATH, (call) =>
    policyJson(found(access.policies.get(call.vhost().name, call.param('name'))).settings),
  );
  policymaker.put(PATH, async (call) => {
    const json = new JsonObject({ ...(await call.body()), name: call.param('name') });
    const policy = readPolicy(json, call.vhost().name);
    call.requireExpected(access.policies.get(policy.vhost, policy.name) !== undefined);
    refuseKeys(Object.keys(policy.definition).filter(missingFeatureOf));
    return created(access.policies.put(policy));
  });
  policymaker.delete(PATH, (call) => deleted(access.policies.delete(call.vhost().name, call.param('name'))));

  for (const [feature, lists] of Object.entries(NOT_IMPLEMENTED)) {
    for (const list of lists) api.get(`/api/${feature}${list}`, () => []);
    api.get(`/api/${feature}/*`, () => {
      throw notFound();
    });
    api.put(`/api/${feature}/*`, () => {
      throw badRequest(`${feature} are not implemented`);
    });
  }
}
