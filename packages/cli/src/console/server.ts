import {
  ApiError,
  answer,
  authorizationOf,
  basicCredentials,
  bindPort,
  guardedServer,
  notLoggedIn,
  routerOf,
  toApiError,
} from '#broker/management';
import { AmqpError, hasCode } from '#client';
import { note } from '../output/print.js';
import type { RemoteOptions } from '../remote/address.js';
import type { Tables } from '../remote/database.js';
import { ApiError as Refusal, UnreachableError } from '../remote/management-api.js';
import { contentsRoutes } from './contents.js';
import { databaseRoutes } from './database-routes.js';
import { definitionRoutes } from './definitions.js';
import { Operator } from './operator.js';
import { outlineRoutes } from './outline-routes.js';
import { Outlines } from './outlines.js';
import { parkedRoutes } from './parked-routes.js';
import { passOn } from './pass-on.js';
import { Routes } from './routes.js';
import { safeguards } from './safeguards.js';

export const HOST = '127.0.0.1';

export interface ConsoleOptions {
  readonly broker: RemoteOptions;
  readonly port: number;
  readonly tables?: Tables | undefined;
}

export interface ConsoleServer {
  readonly url: string;
  close(): Promise<void>;
}

/** Serves the console for a broker elsewhere. It adds what RabbitMQ's API lacks, and passes on the rest. */
export async function startConsole(options: ConsoleOptions): Promise<ConsoleServer> {
  const server = guardedServer(
    [],
    routerOf((app) => addRoutes(new Routes(app), options), explain),
  );
  const port = await bindPort(server, HOST, options.port, '--port');
  return {
    url: `http://${HOST}:${port}`,
    close: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}

function addRoutes(routes: Routes, options: ConsoleOptions): void {
  const outlines = new Outlines();
  routes.app.use(async ({ req }, next) => {
    await next();
    if (req.method !== 'GET' && !req.path.startsWith('/api/springhare/trace/') && !req.path.endsWith('/session'))
      outlines.forget();
  });
  sessionRoutes(routes, options);
  outlineRoutes(routes, outlines);
  for (const add of [contentsRoutes, parkedRoutes, safeguards, definitionRoutes]) add(routes);
  if (options.tables) databaseRoutes(routes, options.tables);
  for (const method of ['GET', 'PUT', 'POST', 'DELETE']) routes.addUnverified(method, '/*', passOn);
}

function sessionRoutes(routes: Routes, { broker, tables }: ConsoleOptions): void {
  routes.app.post('/api/springhare/session', async (context) => {
    const { incoming } = context.env;
    const { scheme, credentials } = authorizationOf(incoming);
    const { user, password } = basicCredentials(credentials);
    // With no name, an address would stand for guest.
    if (scheme !== 'basic' || !user) throw notLoggedIn(incoming);
    const operator = new Operator(broker, user, password);
    await operator.logIn();
    const { tags, isOnRabbitMq: rabbitmq } = operator;
    return answer(context, {
      token: routes.tokens.open(operator),
      name: user,
      tags,
      rabbitmq,
      database: tables !== undefined,
    });
  });
  routes.addUnverified('DELETE', '/springhare/session', ({ request }) => routes.tokens.logOut(request));
  routes.add('GET', '/whoami', ({ operator: { user, tags } }) => ({ name: user, tags }));
}

function explain(error: unknown): ApiError {
  if (error instanceof UnreachableError) return new ApiError(502, 'bad_gateway', error.message);
  if (error instanceof Refusal) return new ApiError(error.status, 'refused', error.message);
  if (!(error instanceof AmqpError))
    return toApiError(error, { report: (cause) => note(`springhare: ${Object(cause).stack ?? cause}`) });
  const status = hasCode(error, 'ACCESS_REFUSED') ? 401 : hasCode(error, 'NOT_FOUND') ? 404 : 503;
  return new ApiError(status, error.code.toLowerCase(), error.message);
}
