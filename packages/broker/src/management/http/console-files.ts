import type { Hono } from 'hono';
import { getMimeType } from 'hono/utils/mime';
import type { Env } from './api.js';

/** The page itself holds no data, so it needs no login. */
export function serveConsole(app: Hono<Env>): void {
  app.get('*', async (context) => {
    const path = context.req.path === '/' ? '/index.html' : context.req.path;
    const content = (await import('#console')).files.get(path);
    if (content === undefined) return context.notFound();
    return context.body(Buffer.from(content, 'base64'), 200, {
      'content-type': getMimeType(path) ?? 'application/octet-stream',
      'cache-control': path.startsWith('/assets/') ? 'max-age=31536000, immutable' : 'no-cache',
    });
  });
}
