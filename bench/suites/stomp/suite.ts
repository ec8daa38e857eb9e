import type { BrokerKind, Row, Run, Suite } from '../../harness/index.js';
import type { Load } from './load.js';

function throughput(name: string, transport: 'stompPort' | 'webStompUrl', differences: Partial<Load>): Row {
  const load: Load = { kind: 'queue', subscribers: 1, bodySize: 256, safe: false, batchSize: 100, ...differences };
  const on =
    (kind: BrokerKind): Run =>
    async (bench) => {
      const broker = await bench.broker(kind);
      const { prepare, pump } = bench.worker<typeof import('./load.js')>(new URL('./load.js', import.meta.url));
      await prepare(broker[transport], bench.uniqueName('bench'), load);
      await pump(1000);
      const cpuBefore = broker.cpuSeconds();
      const { deliveries, seconds } = await pump(2000);
      return { value: deliveries / seconds, CPU: ((broker.cpuSeconds() - cpuBefore) * 1e6) / deliveries };
    };
  const sides = { Springhare: on('bundled'), RabbitMQ: on('rabbitmq') };
  return { name, unit: 'deliveries/s', also: { CPU: { unit: 'µs/delivery', better: 'lower' } }, sides };
}

export default {
  title: 'STOMP on the bundled broker, with a data directory, against RabbitMQ 4.2',
  rows: [
    throughput('TCP, one queue', 'stompPort', {}),
    throughput('TCP, persistent with receipts and acks', 'stompPort', { safe: true }),
    throughput('TCP, 64 KiB bodies', 'stompPort', { bodySize: 65_536, batchSize: 10 }),
    throughput('WebSocket, one queue', 'webStompUrl', {}),
    throughput('WebSocket, a topic with 50 subscribers', 'webStompUrl', {
      kind: 'topic',
      subscribers: 50,
      batchSize: 10,
    }),
  ],
} satisfies Suite;
