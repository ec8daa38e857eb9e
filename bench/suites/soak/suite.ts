import { type Bench, percentile, type Row, type Suite } from '../../harness/index.js';
import { createQueue } from '../shared/queue.js';

const MESSAGES_PER_SAMPLE = 50_000;
const FEWEST_SAMPLES = 4;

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
  const end = performance.now() + seconds * 1000;
  while (performance.now() < end || client.length < FEWEST_SAMPLES) {
    client.push(await traffic.run(place, MESSAGES_PER_SAMPLE));
    server.push(broker.residentMegabytes());
  }
  await traffic.stop();
  return {
    value: Math.max(...client),
    messages: client.length * MESSAGES_PER_SAMPLE,
    'client growth': growth(client),
    'broker, peak resident memory': Math.max(...server),
    'broker growth': growth(server),
  };
}

function row(name: string, seconds: number): Row {
  const flat = { unit: '×', better: 'lower', target: { limit: 1.1 } } as const;
  return {
    name,
    label: "the client's peak heap",
    unit: 'MB',
    better: 'lower',
    runs: 1,
    timeout: (seconds + 300) * 1000,
    also: {
      messages: { unit: 'handled' },
      'client growth': { ...flat, label: "growth of the client's heap" },
      'broker, peak resident memory': { label: "the broker's peak memory", unit: 'MB', better: 'lower' },
      'broker growth': { ...flat, label: "growth of the broker's memory" },
    },
    sides: { Springhare: (bench) => soak(bench, seconds) },
  };
}

export default {
  title: 'Memory under sends, requests, delays and retries',
  onRequest: true,
  rows: [row('One minute', 60), row('Ten minutes', 600)],
} satisfies Suite;
