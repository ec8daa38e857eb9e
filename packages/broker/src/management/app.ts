import type { RequestListener } from 'node:http';
import { Api } from './http/api.js';
import { toApiError } from './http/errors.js';
import { routerOf } from './http/router.js';
import { browserRoutes } from './inspect/browser.js';
import { contentsRoutes } from './inspect/contents.js';
import { delayedRoutes } from './inspect/delayed.js';
import { parkedRoutes } from './inspect/parked.js';
import { tailRoutes } from './inspect/tail-routes.js';
import { topologyRoutes } from './inspect/topology.js';
import { traceRoutes } from './inspect/trace.js';
import { unroutableRoutes } from './inspect/unroutable.js';
import type { Management } from './listen.js';
import { bindingRoutes } from './routes/bindings.js';
import { connectionRoutes } from './routes/connections.js';
import { definitionRoutes } from './routes/definitions.js';
import { exchangeRoutes } from './routes/exchanges.js';
import { healthRoutes } from './routes/health.js';
import { messageRoutes } from './routes/messages.js';
import { metricRoutes } from './routes/metrics.js';
import { overviewRoutes } from './routes/overview.js';
import { permissionRoutes } from './routes/permissions.js';
import { policyRoutes } from './routes/policies.js';
import { queueRoutes } from './routes/queues.js';
import { userRoutes } from './routes/users.js';
import { vhostRoutes } from './routes/vhosts.js';

const ROUTES = [
  overviewRoutes,
  queueRoutes,
  exchangeRoutes,
  messageRoutes,
  bindingRoutes,
  connectionRoutes,
  vhostRoutes,
  userRoutes,
  permissionRoutes,
  policyRoutes,
  definitionRoutes,
  healthRoutes,
  metricRoutes,
  topologyRoutes,
  traceRoutes,
  browserRoutes,
  contentsRoutes,
  tailRoutes,
  delayedRoutes,
  parkedRoutes,
  unroutableRoutes,
];

export function createApp(management: Management): RequestListener {
  return routerOf(
    (app) => {
      const api = new Api(app, management);
      for (const add of ROUTES) add(api);
      api.refuseOtherMethods();
    },
    (error) => toApiError(error, management.model),
  );
}
