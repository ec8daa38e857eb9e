import { createServer, type Server } from 'node:http';
import type { RabbitApplication } from 'springhare';

export function serveHealth(app: RabbitApplication, port = Number(process.env.PORT ?? 8080)): Server {
  return createServer((request, response) => {
    const health = app.health();
    const ok = request.url === '/live' ? health.live : health.ready;
    response.writeHead(ok ? 200 : 503, { 'content-type': 'application/json' }).end(JSON.stringify(health));
  }).listen(port);
}
