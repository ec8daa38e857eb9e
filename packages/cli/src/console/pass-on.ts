import { pipeline } from 'node:stream/promises';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { readBytes } from '#broker/management';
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
  const reply = await operator.api.ask(request.method as string, resource, {
    headers,
    body: body ?? (await readBytes(request, LARGEST_BODY)),
  });
  // Whatever the broker sends, it must not run as a page of the console's origin.
  const isLines = reply.headers['content-type'] === 'application/x-ndjson';
  response.writeHead(reply.statusCode as number, {
    'content-type': isLines ? 'application/x-ndjson' : 'application/json',
  });
  const watch = setInterval(() => operator.ended && reply.destroy(), CHECK_SESSION_EVERY);
  // Either end may hang up, and the other then sees its connection break.
  await pipeline(reply, response).catch(() => undefined);
  clearInterval(watch);
  return RESPONSE_ALREADY_SENT;
}
