import type { RequestListener } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono/tiny';
import { Api, type Env } from './http/api.js';
import { serveConsole } from './http/console-files.js';
import { badRequest, notFound, toApiError } from './http/errors.js';
import { browserRoutes } from './inspect/browser.js';
import { delayedRoutes } from './inspect/delayed.js';
import { parkedRoutes } from './inspect/parked.js';
import { tailRoutes } from './inspect/tail.js';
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
  tailRoutes,
  delayedRoutes,
  parkedRoutes,
  unroutableRoutes,
];

export function createApp(management: Management): RequestListener {
  const app = new Hono<Env>({ getPath: (_request, options) => routedPath(options?.env?.incoming.url ?? '/') });
  const api = new Api(app, management);
  app.use((context, next) => {
    requireDecodable(context.req.path);
    return next();
  });
  for (const add of ROUTES) add(api);
  api.refuseOtherMethods();
  serveConsole(app);

  app.notFound(() => notFound().toResponse());
  app.onError((error) => toApiError(error, management.model).toResponse());
  // An embedded broker shares the process, whose `Request` and `Response` are not ours to replace.
  return getRequestListener(app.fetch, { overrideGlobalObjects: false });
}

/** The router keeps an escape that it cannot decode, and a script would then act on a name that it did not mean. */
function requireDecodable(path: string): void {
  try {
    decodeURIComponent(path);
  } catch {
    throw badRequest('The path is not percent-encoded UTF-8. Write a percent sign in a name as %25.');
  }
}

/** Taken from the request line as it came, since a URL parser would turn a queue named `.` into another path. */
function routedPath(target: string): string {
  const path = target.split('?', 1)[0] as string;
  return path.replace(/^(\/api\/exchanges\/[^/]+)\/\//, '$1/amq.default/').replace(/(?<=.)\/$/, '');
}
