import { onTestFinished } from 'vitest';
import { RawClient, type Transport } from '../../../../test/contract/stomp/raw-client.js';
import { Broker } from '../../src/index.js';

export const TRANSPORTS: Transport[] = ['TCP', 'WebSocket'];

/** A broker for one test, with what it logged. */
export async function startBroker(options = {}) {
  const log = { warnings: [] as string[], errors: [] as string[] };
  const logger = { info() {}, warn: (line) => log.warnings.push(line), error: (line) => log.errors.push(line) };
  const broker = await Broker.start({ port: 0, stompPort: 0, webStompPort: 0, logger, ...options });
  onTestFinished(() => broker.close());
  const target = { stompPort: broker.stompPort!, webStompUrl: broker.webStompUrl! };
  const { model } = broker;
  const queues = model.vhosts.get('/')!.queues;
  return {
    broker,
    model,
    log,
    queues,
    depth: (queue: string) => queues.get(queue)?.messageCount,
    open: (transport?: Transport) => RawClient.open(target, transport),
    connect: (transport?: Transport, headers?) => RawClient.connect(target, transport, headers),
  };
}
