import type { Row, Suite } from '../../harness/index.js';

function cycling(name: string, count: number, withOrder: boolean): Row {
  return {
    name,
    unit: 'ms',
    better: 'lower',
    target: withOrder ? undefined : { limit: 20 },
    also: {
      CPU: { unit: 'ms/test', better: 'lower' },
      leaked: { label: 'left open', unit: 'handles', better: 'lower', target: { limit: 0 } },
    },
    sides: {
      Springhare: (bench) =>
        bench.worker<typeof import('./cycles.js')>(new URL('./cycles.js', import.meta.url)).cycles(count, withOrder),
    },
  };
}

export default {
  title: 'The test kit, once loaded: the median test',
  rows: [
    cycling('Start and stop, the first 20 times', 20, false),
    { ...cycling('Start and stop, 1,000 times', 1000, false), runs: 1 },
    cycling('Start, a 30-minute order timeout, and stop', 100, true),
  ],
} satisfies Suite;
