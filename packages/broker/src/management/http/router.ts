import type { RequestListener } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono/tiny';
import type { Env } from './api.js';
import { serveConsole } from './console-files.js';
import { type ApiError, badRequest, notFound } from './errors.js';

/** Serves the routes that `addRoutes` adds, and the console's files. */
export function routerOf(addRoutes: (app: Hono<Env>) => void, explain: (error: unknown) => ApiError): RequestListener {
  const app = new Hono<Env>({ getPath: (_request, options) => routedPath(options?.env?.incoming.url ?? '/') });
  app.use((context, next) => {
    requireDecodable(context.req.path);
    return next();
  });
  addRoutes(app);
  serveConsole(app);
  app.notFound(() => notFound().toResponse());
  app.onError((error) => explain(error).toResponse());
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
