import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import type { Hono } from 'hono';
import { getMimeType } from 'hono/utils/mime';
import type { Env } from './api.js';

/** No segment may start with a dot or hold an escape, so a path cannot leave the console's folder. */
const FILE = /^\/(assets\/)?\w[\w.-]*\.\w+$/;

const require = createRequire(import.meta.url);

/** The page itself holds no data, so it needs no login. */
export function serveConsole(app: Hono<Env>): void {
  app.get('*', async (context) => {
    const path = context.req.path === '/' ? '/index.html' : context.req.path;
    const content = FILE.test(path) ? await read(path).catch(() => undefined) : undefined;
    if (!content) return context.notFound();
    return context.body(content, 200, {
      'content-type': getMimeType(path) ?? 'application/octet-stream',
      'cache-control': path.startsWith('/assets/') ? 'max-age=31536000, immutable' : 'no-cache',
    });
  });
}

async function read(path: string): Promise<Uint8Array<ArrayBuffer>> {
  return new Uint8Array(await readFile(require.resolve(`#console${path}`)));
}
