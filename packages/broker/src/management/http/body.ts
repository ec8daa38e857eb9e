import type { IncomingMessage } from 'node:http';
import { isJsonObject, parseExactJson } from '#conventions';
import { ApiError, badRequest } from './errors.js';

export type Body = Record<string, unknown>;

const SMALL_BODY = 2 ** 20;
export const LARGE_BODY = 64 * 2 ** 20;

export async function readBytes(request: IncomingMessage, limit: number): Promise<Buffer> {
  const tooLarge = (): ApiError => new ApiError(413, 'payload_too_large', `The body may have ${limit} bytes at most.`);
  if (Number(request.headers['content-length']) > limit) throw tooLarge();
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of request.iterator({ destroyOnReturn: false })) {
      size += chunk.length;
      if (size > limit) break;
      chunks.push(chunk);
    }
  } catch {
    throw badRequest('The body was cut short.');
  }
  if (size > limit) throw tooLarge();
  return Buffer.concat(chunks);
}

/** An empty body is an empty object. */
export async function readJson(request: IncomingMessage, limit: number = SMALL_BODY): Promise<Body> {
  const bytes = await readBytes(request, limit);
  try {
    const body = parseExactJson(new TextDecoder('utf-8', { fatal: true }).decode(bytes) || '{}');
    if (isJsonObject(body)) return body;
  } catch {}
  throw badRequest('not_json');
}

/** Refuses in RabbitMQ's words, which scripts look for. */
export function requireKeys(body: Body, ...keys: string[]): void {
  const missing = keys.filter((key) => body[key] === undefined).map((key) => `{key_missing,${key}}`);
  if (missing.length > 0) throw badRequest(`[${missing.join(',')}]`);
}
