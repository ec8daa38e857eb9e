import type { Command } from 'commander';
import { stopRequested } from '../dev/stop-request.js';
import { examples } from '../help.js';
import { print } from '../output/print.js';
import { wholeNumber } from '../parsers.js';
import { firstFree } from '../ports.js';
import { addressOf, type RemoteOptions, remoteCommand } from '../remote/address.js';
import { ManagementApi } from '../remote/management-api.js';

interface Flags extends RemoteOptions {
  port?: number;
  database?: string | true;
  schema?: string;
}

const USUAL_PORT = 15680;

export function register(program: Command): void {
  const command = remoteCommand(program, 'console', 'serve the console for a RabbitMQ, on this machine')
    .option('--port <port>', `default: ${USUAL_PORT}, or a free one if that is in use`, wholeNumber(0, 65_535))
    .option('--database [url]', 'also show schedules, the outbox and sagas (default: DATABASE_URL)')
    .option('--schema <name>', "the schema of Springhare's tables (default: springhare)")
    .action(serve);
  examples(command, [
    'springhare console --url amqps://rabbit.internal',
    'springhare console --database postgres://localhost/shop',
  ]);
}

async function serve({ port, database, schema, ...broker }: Flags): Promise<void> {
  const { managementUrl, vhost } = addressOf(broker);
  // Any answer will do, even a refusal. The console never uses the address's own login.
  (await new ManagementApi(broker).ask('GET', '/whoami', { headers: { authorization: '' } })).resume();
  const { HOST, startConsole } = await import('../console/server.js');
  const { openTables } = database ? await import('../remote/database.js') : {};
  const tables = await openTables?.(database === true ? process.env.DATABASE_URL : database, schema, '--database URL');
  try {
    const server = await startConsole({ broker, tables, port: port ?? (await firstFree(HOST, [USUAL_PORT])) });
    const stopped = stopRequested();
    const url = `${server.url}/${vhost === '/' ? '' : `#/?vhost=${encodeURIComponent(vhost)}`}`;
    await print(broker.json ? JSON.stringify({ url }) : `The console for ${managementUrl} is at ${url}`);
    await stopped;
    await server.close();
  } finally {
    await tables?.close();
  }
}
