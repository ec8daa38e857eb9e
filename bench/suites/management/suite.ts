import { setTimeout } from 'node:timers/promises';
import { type Bench, type BrokerKind, percentile, type Row, type Suite } from '../../harness/index.js';
import { call } from './call.js';
import { brokerWith, message } from './many-queues.js';

function latency(name: string, queues: number, method: string, path: string, body?: object): Row {
  const on = (kind: BrokerKind) => async (bench: Bench) => {
    const broker = await brokerWith(bench, kind, queues);
    const repeat = async (): Promise<number[]> => {
      const times: number[] = [];
      for (const end = performance.now() + 500; times.length < 3 || performance.now() < end; ) {
        const start = performance.now();
        await call(broker.managementUrl, method, path, body);
        times.push(performance.now() - start);
      }
      return times;
    };
    await repeat();
    const cpuBefore = broker.cpuSeconds();
    const times = await repeat();
    return { value: percentile(times, 0.5), CPU: ((broker.cpuSeconds() - cpuBefore) * 1000) / times.length };
  };
  return {
    name: `${name}, ${queues.toLocaleString('en-US')} queues`,
    unit: 'ms',
    better: 'lower',
    also: { CPU: { unit: 'ms/call', better: 'lower' } },
    sides: { Springhare: on('bundled'), RabbitMQ: on('rabbitmq') },
  };
}

function calls(queues: number): Row[] {
  return [
    latency('List every queue', queues, 'GET', '/queues'),
    latency('List the 50 deepest', queues, 'GET', '/queues/%2F?page=1&page_size=50&sort=messages&sort_reverse=true'),
    latency('Read one queue', queues, 'GET', '/queues/%2F/orders.7'),
    latency('Overview', queues, 'GET', '/overview'),
    latency('Export definitions', queues, 'GET', '/definitions'),
    latency('Publish', queues, 'POST', '/exchanges/%2F/amq.default/publish', message('orders.7')),
  ];
}

/** Single rounds differ by a tenth, so it takes many to tell a few percent. */
const ROUNDS = 14;
/** Whole polling periods, so that each round has the same number of polls. */
const ROUND = 2000;

const openConsole: Row = {
  name: 'An open console, 5,000 queues',
  label: 'throughput lost',
  unit: '%',
  better: 'lower',
  target: { limit: 5 },
  also: { idle: { label: 'load on an idle broker', unit: '% of a core', better: 'lower' } },
  sides: {
    async Springhare(bench) {
      const broker = await brokerWith(bench, 'bundled', 5000);
      const exchange = bench.uniqueName('bench');
      const generator = bench.worker<typeof import('../broker/load.js')>(new URL('../broker/load.js', import.meta.url));
      const pages = bench.worker<typeof import('./pages.js')>(new URL('./pages.js', import.meta.url));
      await generator.prepare(broker.url, exchange, {
        routing: 'direct',
        bodySize: 256,
        persistent: false,
        window: 2000,
      });
      const rate = async (): Promise<number> => {
        const { deliveries, seconds } = await generator.pump(ROUND);
        return deliveries / seconds;
      };
      const watched = async <T>(work: () => Promise<T>): Promise<T> => {
        await pages.open(broker.managementUrl, exchange);
        return work().finally(() => pages.close());
      };
      await watched(rate);
      let [alone, withConsole] = [0, 0];
      for (let round = 0; round < ROUNDS; round++) {
        if (round % 2 === 0) alone += await rate();
        withConsole += await watched(rate);
        if (round % 2 === 1) alone += await rate();
      }
      const cpuBefore = broker.cpuSeconds();
      await watched(() => setTimeout(2 * ROUND));
      const cpu = (broker.cpuSeconds() - cpuBefore) / ((2 * ROUND) / 1000);
      await generator.finish();
      return { value: 100 * (1 - withConsole / alone), idle: 100 * cpu };
    },
  },
};

export default {
  title: 'The HTTP API and the console, against RabbitMQ 4.2',
  rows: [...calls(500), ...calls(5000), openConsole],
} satisfies Suite;
