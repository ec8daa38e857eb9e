import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Broker } from 'springhare/broker';
import { afterAll, beforeAll } from 'vitest';
import { startRabbit } from '../rabbitmq/launcher/index.js';
import { freePort } from '../rabbitmq/launcher/ports.js';
import { rabbitmqVersion } from '../support/target.js';
import { makeCertificates } from './certificates.js';

export const MAX_MESSAGE_SIZE = 500_000;
export const FRAME_MAX = 8192;
export const QUIET = { info() {}, warn() {}, error: console.error };

type Certificates = Awaited<ReturnType<typeof makeCertificates>>;

/** A durable broker that no other test file uses, and whose TLS port wants a client certificate. */
interface OwnBroker {
  url: string;
  setMemoryAlarm(raised: boolean): Promise<unknown>;
  stop(): Promise<void>;
  start(): Promise<void>;
  close(): Promise<void>;
}

export const temporaryFolder = () => mkdtempSync(join(tmpdir(), 'springhare-faults-'));

async function bundled(folder: string, tlsPort: number, { ca, server }: Certificates): Promise<OwnBroker> {
  const options = {
    port: await freePort(),
    dataDir: join(folder, 'data'),
    maxMessageSize: MAX_MESSAGE_SIZE,
    frameMax: FRAME_MAX,
    tls: { port: tlsPort, ca, ...server },
    logger: QUIET,
  };
  let broker = await Broker.start(options);
  return {
    url: broker.url,
    setMemoryAlarm: async (raised) => broker.model.setAlarm('test', raised ? 'low on memory' : undefined),
    stop: () => broker.close(),
    start: async () => {
      broker = await Broker.start(options);
    },
    close: () => broker.close(),
  };
}

async function rabbitmq(folder: string, tlsPort: number): Promise<OwnBroker> {
  const node = await startRabbit({
    plugins: ['rabbitmq_auth_mechanism_ssl'],
    config: {
      max_message_size: MAX_MESSAGE_SIZE,
      frame_max: FRAME_MAX,
      'listeners.ssl.default': `127.0.0.1:${tlsPort}`,
      'ssl_options.cacertfile': join(folder, 'ca.pem'),
      'ssl_options.certfile': join(folder, 'server.pem'),
      'ssl_options.keyfile': join(folder, 'server.key'),
      'ssl_options.verify': 'verify_peer',
      'ssl_options.fail_if_no_peer_cert': true,
      'auth_mechanisms.1': 'PLAIN',
      'auth_mechanisms.2': 'EXTERNAL',
      ssl_cert_login_from: 'common_name',
    },
    // A channel looks for overdue acks at each tick, which is once a minute otherwise.
    erlangFlags: '+sbwt none +sbwtdcpu none +sbwtdio none -rabbit channel_tick_interval 200',
  });
  await node.ctl('add_user', 'client', 'unused');
  await node.ctl('set_permissions', 'client', '.*', '.*', '.*');
  return {
    url: node.url,
    setMemoryAlarm: (raised) => node.ctl('set_vm_memory_high_watermark', raised ? '0.000001' : '0.6'),
    stop: () => node.stop(),
    start: () => node.start(),
    close: node.close,
  };
}

/** A RabbitMQ under `npm run test:rabbitmq`, and the bundled broker otherwise. It is ready after `beforeAll`. */
export function useOwnBroker() {
  const own = {} as OwnBroker & { tlsUrl: string; certificates: Certificates };
  const folder = temporaryFolder();
  beforeAll(async () => {
    const [certificates, tlsPort] = [await makeCertificates(folder), await freePort()];
    const broker = await (rabbitmqVersion ? rabbitmq : bundled)(folder, tlsPort, certificates);
    Object.assign(own, broker, { certificates, tlsUrl: `amqps://127.0.0.1:${tlsPort}` });
  });
  afterAll(async () => {
    await own.close?.();
    rmSync(folder, { recursive: true });
  });
  return own;
}
