import type { Bench, BrokerKind, Figure, Remote, Row, Run, Suite } from '../../harness/index.js';
import { createQueue } from '../shared/queue.js';
import type * as Consumer from './consumer.js';
import type * as Listeners from './listeners.js';
import type { Site } from './site.js';
import type * as Tables from './tables.js';
import type * as Ways from './ways.js';

const perSecond = { unit: 'a second', also: { CPU: { unit: 'µs', better: 'lower' } } } as const;
const milliseconds: Figure = { unit: 'ms', better: 'lower' };
const flat: Figure = { unit: 'µs', better: 'lower', target: { ratio: 0.5 } };

const worker = <Module>(bench: Bench, name: string): Remote<Module> =>
  bench.worker<Module>(new URL(`./${name}.js`, import.meta.url));

async function createSite(bench: Bench, kind: BrokerKind = 'rabbitmq'): Promise<Site> {
  return { ...(await createQueue(bench, kind)), databaseUrl: await bench.postgres() };
}

async function startConsumer(bench: Bench, site: Site): Promise<Remote<typeof Consumer>> {
  const consumer = worker<typeof Consumer>(bench, 'consumer');
  await consumer.open(site);
  return consumer;
}

/** From the first `begin` to the last arrival, after a third as many that are not timed. */
function placing(way: Ways.Way, total: number, isEmbedded = false): Run {
  return async (bench: Bench) => {
    const site = await (isEmbedded ? createQueue(bench, 'rabbitmq') : createSite(bench));
    const [consumer, shop] = [await startConsumer(bench, site), worker<typeof Ways>(bench, 'ways')];
    const warmUp = total / 3;
    await shop.open(site, way);
    await shop.place(warmUp);
    await consumer.arrived(warmUp);
    const { began, CPU } = await shop.place(total);
    const { lastAt } = await consumer.arrived(warmUp + total);
    await shop.verify();
    return { value: (total * 1000) / (lastAt - began), CPU };
  };
}

const outbox = placing('outbox', 9000);

function latency(name: string, isJoined: boolean): Row {
  return {
    name: `From commit to handler, with ${name}`,
    label: 'median',
    ...milliseconds,
    target: { limit: 10 },
    also: { '99th percentile': milliseconds },
    runs: 1,
    sides: {
      Springhare: async (bench) => {
        const site = await createSite(bench);
        return worker<typeof Listeners>(bench, 'listeners').latency(site, isJoined, 200);
      },
    },
  };
}

function consuming(name: string, kind: 'inbox' | 'saga'): Row {
  const run: Run = async (bench: Bench) => {
    const site = await createSite(bench);
    return worker<typeof Listeners>(bench, 'listeners').consume(site, kind, 10_000);
  };
  return { name, ...perSecond, runs: 1, sides: { Springhare: run } };
}

/** On the bundled broker in memory, so that the database is the limit. */
function scaled(
  name: string,
  size: number,
  [label, ...others]: string[],
  measure: (tables: Remote<typeof Tables>, site: Site, size: number, bench: Bench) => ReturnType<Run>,
): Row {
  const at =
    (rows: number): Run =>
    async (bench: Bench) => {
      const site = await createSite(bench, 'memory');
      return measure(worker<typeof Tables>(bench, 'tables'), site, rows, bench);
    };
  const also = Object.fromEntries(others.map((other) => [other, flat]));
  return { name, label, ...flat, also, runs: 1, sides: { 'Full size': at(size), 'A tenth': at(size / 10) } };
}

function backlog(name: string, kind: Tables.Backlog): Row {
  return scaled(
    'A backlog of 300,000 in the outbox',
    300_000,
    [`sending one, ${name}`],
    async (tables, site, size, bench) => {
      const consumer = await startConsumer(bench, site);
      await tables.relayBacklog(site, size, kind);
      const { firstAt, lastAt } = await consumer.arrived(size);
      return ((lastAt - firstAt) * 1000) / size;
    },
  );
}

export default {
  title: 'The outbox, the inbox, schedules and sagas, on PostgreSQL',
  rows: [
    {
      name: 'Transactions that send, against sending after the commit',
      ...perSecond,
      target: { ratio: 0.9 },
      runs: 7,
      sides: { Springhare: outbox, 'Commit, then send': placing('commitThenSend', 9000) },
    },
    {
      name: 'Transactions that send, against other outboxes',
      ...perSecond,
      target: { ratio: 3.5 },
      runs: 7,
      sides: {
        Springhare: outbox,
        'graphile-worker': placing('graphile', 3000),
        'pg-transactional-outbox': placing('transactionalOutbox', 1500),
      },
    },
    {
      name: 'Transactions that send, on the embedded database',
      ...perSecond,
      runs: 1,
      sides: { Springhare: placing('outbox', 1500, true) },
    },
    latency('db.transaction', false),
    latency('db.join', true),
    consuming('An inbox listener that writes a row', 'inbox'),
    consuming('A saga that changes its state', 'saga'),
    scaled(
      '1,000,000 schedules',
      1_000_000,
      ['add one', 'replace', 'cancel', 'list the next 100', 'list by a prefix', 'one falls due'],
      (tables, site, size) => tables.schedules(site, size),
    ),
    scaled(
      '1,000,000 inbox records',
      1_000_000,
      ['a new message', 'a duplicate', 'pruning one'],
      (tables, site, size) => tables.inbox(site, size),
    ),
    backlog('with no statistics', 'fresh'),
    backlog('behind dead rows', 'dead rows'),
    backlog('beside an open transaction', 'old snapshot'),
    {
      name: 'A test with a database, after the first',
      label: 'start',
      ...milliseconds,
      target: { limit: 100 },
      also: { stop: milliseconds },
      runs: 1,
      sides: { Springhare: (bench) => worker<typeof Listeners>(bench, 'listeners').startTests(20) },
    },
  ],
} satisfies Suite;
