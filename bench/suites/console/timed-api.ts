import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Bench } from '../../harness/index.js';

export interface TimedApi {
  readonly url: string;
  /** The milliseconds so far in which at least one request was waiting for the broker. */
  waited(): number;
}

/** Stands between the console and a broker's HTTP API until the run ends. */
export async function timeApi(bench: Bench, managementUrl: string): Promise<TimedApi> {
  let [open, since, total] = [0, 0, 0];
  const server = createServer((asked, answer) => {
    if (open++ === 0) since = performance.now();
    const { method, headers } = asked;
    const onward = request(managementUrl + asked.url, { method, headers }, (reply) =>
      reply.pipe(answer.writeHead(reply.statusCode as number, reply.headers)),
    );
    asked.pipe(onward.on('error', () => answer.destroy()));
    answer.once('close', () => {
      if (--open === 0) total += performance.now() - since;
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  bench.defer(async () => server.close().closeAllConnections());
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    waited: () => total + (open > 0 ? performance.now() - since : 0),
  };
}
