import type { Row, Suite } from '../../harness/index.js';
import { onBoth } from '../broker/sides.js';
import type { Case } from './cases.js';

/** A row at `count` messages and one at ten times as many, which shows whether the cost of each stays flat. */
function atTwoSizes(name: string, which: Case, count: number, ratio?: number): Row[] {
  return [count, 10 * count].map((size) => ({
    name: `${name}, ${size.toLocaleString('en')} messages`,
    unit: 'msg/s',
    ...(ratio && { target: { ratio } }),
    sides: onBoth(async (bench, kind) => {
      const { url } = await bench.broker(kind);
      const generator = bench.worker<typeof import('./cases.js')>(new URL('./cases.js', import.meta.url));
      await generator.run(url, which, bench.uniqueName('warm-up'), count);
      return generator.run(url, which, bench.uniqueName('wide'), size);
    }),
  }));
}

export default {
  title: "The bundled broker's other features, with a data directory, against RabbitMQ 4.2",
  rows: [
    ...atTwoSizes('Headers exchange with 100 bindings', 'headers', 3000),
    ...atTwoSizes('Priority queue, filled and then drained', 'priority', 5000),
    ...atTwoSizes('Dead-lettering by reject', 'deadLetters', 3000, 8),
    ...atTwoSizes('Requeue out of order', 'requeue', 1000),
    ...atTwoSizes('Acks out of order', 'acks', 1000),
  ],
} satisfies Suite;
