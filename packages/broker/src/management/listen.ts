import { createServer, type RequestListener } from 'node:http';
import { bindPort } from '../bind-port.js';
import type { Listener, ListenerContext, ListenerOptions } from '../listener.js';
import { UnroutableLog } from './inspect/unroutable-log.js';
import { OriginGuard } from './origin-guard.js';
import { Statistics } from './stats/statistics.js';

/** What the routes work on. */
export interface Management extends ListenerContext {
  readonly statistics: Statistics;
  readonly unroutable: UnroutableLog;
}

const HEADERS = new Map([
  [
    'content-security-policy',
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; " +
      "connect-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
  ],
  ['x-content-type-options', 'nosniff'],
  ['referrer-policy', 'same-origin'],
  ['cache-control', 'no-store'],
]);

const CROSS_ORIGIN_HEADERS = new Map([
  ['access-control-allow-methods', 'GET, PUT, POST, DELETE'],
  ['access-control-allow-headers', 'authorization, content-type, x-reason, x-requested-with'],
  ['access-control-expose-headers', 'location'],
]);

/** Serves the HTTP API, the metrics and the console. */
export async function listen(
  context: ListenerContext,
  { host, port, allowedOrigins }: ListenerOptions,
): Promise<Listener> {
  const guard = new OriginGuard(allowedOrigins, 'refused');
  const server = createServer();
  const bound = await bindPort(server, host, port, '--management-port');
  const { model } = context;
  const management = { ...context, statistics: new Statistics(model), unroutable: new UnroutableLog(model) };
  let app: Promise<RequestListener> | undefined;

  server.on('request', (request, response) => {
    response.setHeaders(HEADERS);
    const reason = guard.refusal(request.headers);
    if (reason !== undefined) {
      response.writeHead(403, { 'content-type': 'application/json' });
      response.end(JSON.stringify({ error: 'forbidden', reason }));
      return;
    }
    const { origin } = request.headers;
    if (origin !== undefined)
      response.setHeader('access-control-allow-origin', origin).setHeaders(CROSS_ORIGIN_HEADERS);
    if (request.method === 'OPTIONS') {
      response.writeHead(204).end();
      return;
    }
    // Most brokers are never looked at, and start sooner and stay smaller without the routes.
    app ??= import('./app.js').then(({ createApp }) => createApp(management));
    app
      .then((handle) => handle(request, response))
      .catch((error) => {
        model.report(error);
        response.destroy();
      });
  });

  return {
    port: bound,
    close(): Promise<void> {
      management.statistics.stop();
      return new Promise((resolve) => server.close(() => resolve()).closeAllConnections());
    },
  };
}
