import type { RequestListener } from 'node:http';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { bindPort } from '../bind-port.js';
import type { Listener, ListenerContext, ListenerOptions } from '../listener.js';
import { guardedServer } from './guarded-server.js';
import { UnroutableLog } from './inspect/unroutable-log.js';
import { Statistics } from './stats/statistics.js';

/** What the routes work on. */
export interface Management extends ListenerContext {
  readonly statistics: Statistics;
  readonly unroutable: UnroutableLog;
}

/** Loading stops the broker, so its clients are served between the libraries, the routes and the first answer. */
async function loadApp(management: Management): Promise<RequestListener> {
  await nextTurn();
  await import('./http/router.js');
  await nextTurn();
  const { createApp } = await import('./app.js');
  await nextTurn();
  return createApp(management);
}

/** Serves the HTTP API, the metrics and the console. */
export async function listen(
  context: ListenerContext,
  { host, port, allowedOrigins }: ListenerOptions,
): Promise<Listener> {
  const { model } = context;
  let app: Promise<RequestListener> | undefined;
  const server = guardedServer(allowedOrigins, (request, response) => {
    // Most brokers are never looked at, and start sooner and stay smaller without the routes.
    app ??= loadApp(management);
    app
      .then((handle) => handle(request, response))
      .catch((error) => {
        model.report(error);
        response.destroy();
      });
  });
  const bound = await bindPort(server, host, port, '--management-port');
  const management = { ...context, statistics: new Statistics(model), unroutable: new UnroutableLog(model) };

  return {
    port: bound,
    close(): Promise<void> {
      management.statistics.stop();
      return new Promise((resolve) => server.close(() => resolve()).closeAllConnections());
    },
  };
}
