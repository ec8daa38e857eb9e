import { createServer, type RequestListener, type Server } from 'node:http';
import { OriginGuard } from './origin-guard.js';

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

/** A server that other web pages cannot use, and whose own page can load nothing from elsewhere. */
export function guardedServer(allowedOrigins: readonly string[] | undefined, handle: RequestListener): Server {
  const guard = new OriginGuard(allowedOrigins, 'refused');
  return createServer((request, response) => {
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
    handle(request, response);
  });
}
