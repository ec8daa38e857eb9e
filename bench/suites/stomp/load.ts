import { expectCount } from '../../harness/counting.js';
import { Peer } from './peer.js';

export interface Load {
  kind: 'queue' | 'topic';
  subscribers: number;
  bodySize: number;
  /** Persistent messages, each with a receipt, and a subscriber that acks. */
  safe: boolean;
  /** Sends in one write. Ten such batches may be on their way. */
  batchSize: number;
}

const WINDOW = 10;

let run: { load: Load; batch: Buffer; publisher: Peer; subscribers: Peer[]; sent: number };

function ackLatest(subscriber: Peer, bytes: Buffer): void {
  const start = bytes.lastIndexOf('\nack:');
  const end = bytes.indexOf('\n', start + 1);
  if (start >= 0 && end >= 0) subscriber.write(`ACK\nid:${bytes.toString('utf8', start + 5, end)}\n\n\0`);
}

export async function prepare(address: number | string, name: string, load: Load): Promise<void> {
  const destination = `destination:/${load.kind}/${name}\ndurable:true\nauto-delete:true`;
  const subscribers: Peer[] = [];
  for (let id = 0; id < load.subscribers; id++) {
    const subscriber = await Peer.connect(address);
    await subscriber.call(`SUBSCRIBE\nid:${id}\n${destination}\nack:${load.safe ? 'client' : 'auto'}`);
    if (load.safe) subscriber.onBytes = (bytes) => ackLatest(subscriber, bytes);
    subscribers.push(subscriber);
  }
  const head = `SEND\n${destination}\ncontent-length:${load.bodySize}${load.safe ? '\npersistent:true\nreceipt:r' : ''}`;
  const batch = Buffer.from(`${head}\n\n${'x'.repeat(load.bodySize)}\0`.repeat(load.batchSize));
  run = { load, batch, publisher: await Peer.connect(address), subscribers, sent: 0 };
}

export async function pump(duration: number): Promise<{ deliveries: number; seconds: number }> {
  const { load, batch, publisher, subscribers, sent: sentBefore } = run;
  const receivers = load.safe ? [...subscribers, publisher] : subscribers;
  const started = performance.now();
  while (performance.now() - started < duration) {
    publisher.write(batch);
    run.sent += load.batchSize;
    for (const receiver of receivers) await receiver.reaches(run.sent - WINDOW * load.batchSize);
  }
  for (const receiver of receivers) await receiver.reaches(run.sent);
  const seconds = (performance.now() - started) / 1000;
  for (const receiver of receivers) expectCount('frames', receiver.frames, run.sent);
  return { deliveries: (run.sent - sentBefore) * subscribers.length, seconds };
}
