import type { Bench, BrokerKind, Remote, Row, Run, Suite } from '../../harness/index.js';
import { createQueue, type Place } from '../shared/queue.js';
import type * as Cases from './cases.js';
import type { SampleName } from './payloads.js';

type Case = (cases: Remote<typeof Cases>, place: Place, size: number) => ReturnType<Run>;

const count = new Intl.NumberFormat('en').format;

function side(run: Case, size: number, kind: BrokerKind = 'bundled'): Run {
  return async (bench: Bench) => {
    const place = await createQueue(bench, kind);
    return run(bench.worker(new URL('./cases.js', import.meta.url)), place, size);
  };
}

/** A case at a size and at ten times it. The larger is a reference, since it is no rival of the smaller. */
function tenfold(name: string, size: number, things: string, run: Case, figures: Partial<Row> = {}): Row {
  return {
    name,
    unit: 'ms',
    better: 'lower',
    sides: { [`${count(size)} ${things}`]: side(run, size) },
    references: { [`${count(10 * size)} ${things}`]: side(run, 10 * size) },
    ...figures,
  };
}

function trip(name: string, sample: SampleName, size: number, things: string): Row {
  return tenfold(`Send to handler: ${name}`, size, things, (cases, place, n) => cases.roundTrip(place, sample, n));
}

const delays: Case = (cases, place, total) => cases.delayLateness(place, total);

function lateness(name: string, kind: BrokerKind): Row {
  return {
    name: `Lateness of delays on ${name}`,
    label: 'median',
    unit: 'ms',
    better: 'lower',
    target: { limit: 25 },
    also: { '99th percentile': { unit: 'ms', better: 'lower', target: { limit: 100 } } },
    sides: { '1,000 delays': side(delays, 1000, kind) },
    references: { '100 delays': side(delays, 100, kind) },
  };
}

export default {
  title: 'The client at a size and at ten times it, on the bundled broker unless a row says otherwise',
  rows: [
    trip('a Buffer', 'bytes', 1_000_000, 'bytes'),
    trip('a string', 'text', 1_000_000, 'bytes'),
    trip('an order with many lines', 'order', 1_000_000, 'bytes'),
    trip('an array of numbers', 'numbers', 100_000, 'items'),
    trip('plain objects with dates', 'dates', 10_000, 'items'),
    trip('a dictionary', 'dictionary', 10_000, 'keys'),
    trip('many headers', 'headers', 100, 'headers'),
    tenfold('Starting an application', 200, 'listeners', (cases, place, n) => cases.startListeners(place, n)),
    tenfold('receiveAndConvert, one at a time', 1000, 'messages', (cases, place, n) => cases.poll(place, n), {
      unit: 'a second',
      better: 'higher',
      also: { CPU: { unit: 'µs each', better: 'lower' } },
    }),
    tenfold('Latency under load', 2000, 'a second', (cases, place, n) => cases.latency(place, n), {
      label: 'median',
      also: { '99th percentile': { unit: 'ms', better: 'lower' } },
    }),
    lateness('the bundled broker', 'bundled'),
    lateness('RabbitMQ', 'rabbitmq'),
  ],
} satisfies Suite;
