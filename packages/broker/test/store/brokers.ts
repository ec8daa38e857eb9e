import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type Channel, connect, type GetMessage } from 'amqplib';
import { onTestFinished } from 'vitest';
import { Broker, type BrokerOptions } from '../../src/index.js';
import { crashCopy, silent } from './support.js';

export async function startBroker(options: BrokerOptions) {
  const broker = await Broker.start({ port: 0, logger: silent, ...options });
  onTestFinished(() => broker.close());
  return broker;
}

/** Another broker, on what a crash of this one would leave now. */
export async function startAfterCrash({ model }: Broker, dataDir: string) {
  await new Promise((resolve) => model.whenFlushed(resolve));
  const copy = crashCopy(dataDir);
  return { broker: await startBroker({ dataDir: copy }), dataDir: copy };
}

/** The built command in a process of its own. `fileLimit`, in bytes, is where its disk is full. */
export async function spawnBroker(dataDir: string, fileLimit?: number, launcher: string[] = []) {
  const flags = ['--port=0', '--no-management', '--no-stomp', '--no-web-stomp', `--data-dir=${dataDir}`];
  const limit = fileLimit === undefined ? '' : `ulimit -f ${fileLimit / 512};`;
  const child = spawn('sh', [
    '-c',
    `${limit} exec "$@"`,
    'sh',
    ...launcher,
    process.execPath,
    'dist/cli/src/main.js',
    'broker',
    ...flags,
  ]);
  const closed = once(child, 'close');
  const end = (signal: NodeJS.Signals) => {
    child.kill(signal);
    return closed;
  };
  onTestFinished(async () => void (await end('SIGKILL')));
  let output = '';
  const url = await new Promise<string>((resolve, reject) => {
    const read = (text: Buffer) => {
      output += text;
      const [found] = /amqp:\/\/\S+(?=\n)/.exec(output) ?? [];
      if (found) resolve(found);
    };
    child.stdout.on('data', read);
    child.stderr.on('data', read);
    closed.then(() => reject(new Error(output)));
  });
  return { url, end, output: () => output };
}

/** A confirm channel whose connection may die without failing the test. */
export async function openChannel(url: Parameters<typeof connect>[0]) {
  const connection = await connect(url, { noDelay: true });
  connection.on('error', () => {});
  const channel = await connection.createConfirmChannel();
  channel.on('error', () => {});
  return { connection, channel };
}

export async function takeAll(channel: Channel, queue: string) {
  const messages: GetMessage[] = [];
  for (;;) {
    const message = await channel.get(queue, { noAck: true });
    if (!message) return messages;
    messages.push(message);
  }
}
