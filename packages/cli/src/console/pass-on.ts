import { pipeline } from 'node:stream/promises';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { ApiError, badRequest, readBytes } from '#broker/management';
import type { Call } from './routes.js';

export const LARGEST_BODY = 64 * 2 ** 20;
const PASSED_HEADERS = ['accept', 'prefer', 'if-match', 'if-none-match', 'x-reason'];
const CHECK_SESSION_EVERY = 250;

/** Has the broker answer a request. Give `body` if it has been read already. */
export async function passOn({ operator, request, response }: Call, body?: unknown): Promise<Response> {
  const headers = Object.fromEntries(
    PASSED_HEADERS.flatMap((name) => (request.headers[name] ? [[name, String(request.headers[name])]] : [])),
  );
  const resource = (request.url as string).slice('/api'.length);
  const sent = body ?? (await readBytes(request, LARGEST_BODY));
  // A tail or a slow replay goes on for as long as its request is open.
  const stop = new AbortController();
  const watch = setInterval(
    () => operator.ended && stop.abort(new ApiError(401, 'not_authorized', operator.ended)),
    CHECK_SESSION_EVERY,
  );
  const hangUp = (): void => stop.abort(badRequest('The caller has hung up.'));
  response.once('close', hangUp);
  try {
    const reply = await operator.api.ask(request.method as string, resource, {
      headers,
      body: sent,
      signal: stop.signal,
    });
    // Whatever the broker sends, it must not run as a page of the console's origin.
    const isLines = reply.headers['content-type'] === 'application/x-ndjson';
    response.writeHead(reply.statusCode as number, {
      'content-type': isLines ? 'application/x-ndjson' : 'application/json',
    });
    // Either end may hang up, and the other then sees its connection break.
    await pipeline(reply, response).catch(() => undefined);
    return RESPONSE_ALREADY_SENT;
  } finally {
    clearInterval(watch);
    response.off('close', hangUp);
  }
}
