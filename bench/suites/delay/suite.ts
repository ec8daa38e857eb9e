import type { Bench, BrokerKind, Row, Run, Suite } from '../../harness/index.js';
import { withChannel } from '../shared/queue.js';
import type * as Load from './load.js';

const MESSAGES = 20_000;
/** Enough to have the queues declared, and a fixed delay given its own. */
const WARM_UP = 1000;
const IN_FLIGHT = 1000;

function side(kind: BrokerKind, way: Load.Way, range: Load.Range, total: number): Run {
  return async (bench: Bench) => {
    const broker = await bench.freshBroker(kind, { idlesQuietly: true });
    const place = { url: broker.url, queue: 'orders' };
    const quorum = { arguments: { 'x-queue-type': 'quorum' } };
    await withChannel(place.url, (channel) => channel.assertQueue(place.queue, quorum));
    const load = bench.worker<typeof Load>(new URL('./load.js', import.meta.url));
    await load.open(place, way, range);
    await load.send(WARM_UP, range, WARM_UP);
    const before = broker.cpuSeconds();
    const late = await load.send(total, range, kind === 'rabbitmq' ? total : IN_FLIGHT);
    return { value: ((broker.cpuSeconds() - before) * 1e6) / total, late };
  };
}

function cost(name: string, range: Load.Range, most: number): Row {
  return {
    name: `RabbitMQ, ${name}`,
    label: 'CPU time for each',
    unit: 'µs',
    better: 'lower',
    target: { ratio: Math.ceil(1000 / most) / 1000 },
    sides: {
      Springhare: side('rabbitmq', 'springhare', range, MESSAGES),
      'One TTL queue by hand': side('rabbitmq', 'by hand', range[0] === range[1] ? range : [15_000, 15_000], MESSAGES),
    },
  };
}

function burst(name: string, range: Load.Range): Row {
  return {
    name: `Bundled broker, 100,000 delays ${name}`,
    label: 'CPU time for each',
    unit: 'µs',
    better: 'lower',
    runs: 1,
    also: { late: { label: 'lateness, 99th percentile', unit: 'ms', better: 'lower', target: { limit: 1000 } } },
    sides: { Springhare: side('bundled', 'springhare', range, 100_000) },
  };
}

export default {
  title: 'Delays to a quorum queue by name',
  rows: [
    cost('20,000 delays of 20 s', [20_000, 20_000], 2),
    cost('20,000 delays of 10 to 20 s', [10_000, 20_000], 3.5),
    burst('of 10 to 20 s', [10_000, 20_000]),
    burst('of 20 s', [20_000, 20_000]),
  ],
} satisfies Suite;
