import { once } from 'node:events';
import type { Server } from 'node:http';
import { createRequire } from 'node:module';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { serve } from '@hono/node-server';
import { serveStatic } from '@hono/node-server/serve-static';
import { Hono } from 'hono';

export interface Site {
  url: string;
  close(): Promise<void>;
}

const project = dirname(createRequire(import.meta.url).resolve('springhare/package.json'));

/** Serves a sample's `public` folder, with @stomp/stompjs and the address of the broker. */
export async function servePage(sample: string, port: number, webStompUrl: string): Promise<Site> {
  const app = new Hono()
    .get('/broker-url', (context) => context.text(webStompUrl))
    .get('/stomp.js', serveStatic({ path: join(project, 'node_modules/@stomp/stompjs/bundles/stomp.umd.min.js') }))
    .use(serveStatic({ root: join(project, 'samples', sample, 'public') }))
    .use(serveStatic({ root: join(project, 'samples/browser-support/public') }));
  const server = serve({ fetch: app.fetch, hostname: '127.0.0.1', port }) as Server;
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    async close(): Promise<void> {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
