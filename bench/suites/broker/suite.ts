import { setTimeout } from 'node:timers/promises';
import { Wire } from '../../../test/support/wire/index.js';
import type { Row, Suite } from '../../harness/index.js';
import type { Load } from './load.js';
import { onBoth } from './sides.js';

function throughput(name: string, ratio: number, differences: Partial<Load>): Row {
  const load: Load = { routing: 'direct', bodySize: 256, persistent: false, window: 2000, ...differences };
  return {
    name,
    unit: 'deliveries/s',
    target: { ratio },
    also: { CPU: { unit: 'µs/delivery', better: 'lower' } },
    sides: onBoth(async (bench, kind) => {
      const broker = await bench.broker(kind);
      const generator = bench.worker<typeof import('./load.js')>(new URL('./load.js', import.meta.url));
      await generator.prepare(broker.url, bench.uniqueName('bench'), load);
      await generator.pump(500);
      const cpuBefore = broker.cpuSeconds();
      const { deliveries, seconds } = await generator.pump(2000);
      const cpu = broker.cpuSeconds() - cpuBefore;
      await generator.finish();
      return { value: deliveries / seconds, CPU: (cpu * 1e6) / deliveries };
    }),
  };
}

const launch: Row = {
  name: 'From launch to the first connection',
  unit: 'ms',
  better: 'lower',
  target: { ratio: 10 },
  sides: onBoth(async (bench, kind) => {
    const started = performance.now();
    const wire = await Wire.open((await bench.freshBroker(kind)).url);
    const elapsed = performance.now() - started;
    await wire.close();
    return elapsed;
  }),
};

const idleMemory: Row = {
  name: 'Memory when idle',
  unit: 'MB',
  better: 'lower',
  target: { ratio: 2 },
  sides: onBoth(async (bench, kind) => {
    const broker = await bench.freshBroker(kind);
    await (await Wire.open(broker.url)).close();
    await setTimeout(2000);
    return broker.residentMegabytes();
  }),
};

export default {
  title: 'The bundled broker, with a data directory, against RabbitMQ 4.2',
  rows: [
    throughput('One queue, transient', 15, {}),
    throughput('One queue, persistent', 10, { persistent: true }),
    throughput('Fanout to 10 queues', 27, { routing: 'fanout' }),
    throughput('Topic with 1,000 wildcard bindings', 23, { routing: 'topic' }),
    throughput('64 KiB bodies', 1.5, { bodySize: 65_536, window: 200 }),
    throughput('64 KiB bodies, persistent', 1.5, { bodySize: 65_536, window: 200, persistent: true }),
    launch,
    idleMemory,
  ],
} satisfies Suite;
