import { freePort } from '../../../test/rabbitmq/launcher/ports.js';
import { Tethered } from '../../../test/rabbitmq/launcher/process.js';
import type { Bench, BrokerProcess } from '../../harness/index.js';

/** Runs `springhare console` for a broker until the run ends, and gives its address. */
export async function serveConsole(
  bench: Bench,
  { url, managementUrl }: Pick<BrokerProcess, 'url' | 'managementUrl'>,
): Promise<string> {
  const port = await freePort();
  const flags = [`--url=${url}`, `--management-url=${managementUrl}`, `--port=${port}`];
  const server = new Tethered([process.execPath, 'dist/cli/src/main.js', 'console', ...flags]);
  bench.defer(() => server.end('SIGTERM'));
  await server.prints(/is at http/);
  return `http://127.0.0.1:${port}`;
}
