// usage: npm run test:rabbitmq [-- [amqp://URL | --debian] [vitest arguments]]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { connect } from 'amqplib';
import type { Target } from '../support/target.js';
import { startRabbit } from './launcher/index.js';

const args = process.argv.slice(2);
const url = args.find((arg) => /^amqps?:\/\//.test(arg));
const vitestArgs = args.filter((arg) => arg !== url && arg !== '--debian');

/** A RabbitMQ that is already running is expected on its standard ports, unless the environment says otherwise. */
function existing(url: string): Target {
  const { hostname } = new URL(url);
  const { env } = process;
  return {
    url,
    managementUrl: env.TEST_RABBITMQ_MANAGEMENT_URL ?? `http://${hostname}:15672`,
    stompPort: Number(env.TEST_RABBITMQ_STOMP_PORT ?? 61613),
    webStompUrl: env.TEST_RABBITMQ_WEB_STOMP_URL ?? `ws://${hostname}:15674/ws`,
  };
}

async function runTests(target: Target): Promise<number> {
  const probe = await connect(target.url);
  const { version } = probe.connection.serverProperties;
  await probe.close();
  console.log(`Testing against RabbitMQ ${version} at ${new URL(target.url).host}`);

  // The `rabbitmq` project compares the bundled broker with RabbitMQ 4, so it has no meaning on 3.
  const projects = version.startsWith('3.') ? ['contract'] : ['contract', 'rabbitmq'];
  // That project starts nodes of its own, which leave no time for a third file.
  const workers = projects.includes('rabbitmq') ? 2 : 3;
  const root = fileURLToPath(new URL('../..', import.meta.url));
  const command = [
    'node_modules/vitest/vitest.mjs',
    'run',
    `--maxWorkers=${workers}`,
    ...projects.map((it) => `--project=${it}`),
    ...vitestArgs,
  ];
  const env = {
    ...process.env,
    TEST_RABBITMQ_URL: target.url,
    TEST_RABBITMQ_VERSION: version,
    TEST_RABBITMQ_MANAGEMENT_URL: target.managementUrl,
    TEST_RABBITMQ_STOMP_PORT: String(target.stompPort),
    TEST_RABBITMQ_WEB_STOMP_URL: target.webStompUrl,
  };
  const vitest = spawn(process.execPath, command, { cwd: root, env, stdio: 'inherit' });
  // Staying alive until vitest has ended lets the node's data be deleted.
  for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => vitest.kill(signal));
  const [status] = await once(vitest, 'exit');
  return status ?? 1;
}

const node = url ? undefined : await startRabbit({ distribution: args.includes('--debian') ? 'debian' : 'conda' });
try {
  process.exitCode = await runTests(node ?? existing(url!));
} finally {
  await node?.close();
}
