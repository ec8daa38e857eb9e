import { type Bench, percentile, type Row, type Suite } from '../../harness/index.js';
import { createQueue } from '../shared/queue.js';

const SAMPLE_SECONDS = 5;

/** The median of the last quarter over that of the second. The first is left to warming up. */
function growth(megabytes: number[]): number {
  const quarter = Math.floor(megabytes.length / 4);
  return percentile(megabytes.slice(-quarter), 0.5) / percentile(megabytes.slice(quarter, 2 * quarter), 0.5);
}

async function soak(bench: Bench, seconds: number): Promise<{ value: number } & Record<string, number>> {
  const place = await createQueue(bench, 'bundled');
  const broker = await bench.broker('bundled');
  const traffic = bench.worker<typeof import('./traffic.js')>(new URL('./traffic.js', import.meta.url));
  await traffic.start(place);
  const client: number[] = [];
  const server: number[] = [];
  while (client.length < seconds / SAMPLE_SECONDS) {
    client.push(await traffic.run(place, SAMPLE_SECONDS));
    server.push(broker.residentMegabytes());
  }
  await traffic.stop();
  return {
    value: Math.max(...client),
    'client growth': growth(client),
    'broker, peak resident memory': Math.max(...server),
    'broker growth': growth(server),
  };
}

function row(name: string, seconds: number): Row {
  const flat = { unit: '×', better: 'lower', target: { limit: 1.1 } } as const;
  return {
    name: `${name}: client, peak memory after collection`,
    unit: 'MB',
    better: 'lower',
    runs: 1,
    timeout: seconds * 2000,
    also: {
      'client growth': flat,
      'broker, peak resident memory': { unit: 'MB', better: 'lower' },
      'broker growth': flat,
    },
    sides: { Springhare: (bench) => soak(bench, seconds) },
  };
}

export default {
  title: 'Memory under 10,000 messages a second, with requests, delays and retries among them',
  onRequest: true,
  rows: [row('One minute', 60), row('Ten minutes', 600)],
} satisfies Suite;
