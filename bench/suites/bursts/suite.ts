import type { Fields } from '../../../test/support/wire/index.js';
import type { Bench, Remote, Row, Run, Suite } from '../../harness/index.js';
import type { Call } from '../shared/calls.js';

interface Parts {
  readonly host: Remote<typeof import('./host.js')>;
  readonly load: Remote<typeof import('./load.js')>;
  readonly url: string;
  readonly managementUrl: string;
}

/** Many messages that the broker must move at one moment. */
interface Burst {
  readonly name: string;
  readonly count: number;
  readonly setUp: Call[];
  /** Default: the queue `source`. */
  readonly to?: Fields;
  readonly headers?: Fields;
  /** Default: `target`. */
  readonly arrivesIn?: string;
  /** For comparison: nothing has to move, and the time runs from the consumer's start. It has no target. */
  readonly isReady?: boolean;
  prepare?(parts: Parts, count: number): Promise<void>;
  /** Default: the clock reaches `WAIT`. */
  trigger?(parts: Parts): Promise<unknown>;
}

const WAIT = 60_000;
const quorum = { 'x-queue-type': 'quorum' };
const atLeastOnce = { ...quorum, 'x-dead-letter-strategy': 'at-least-once', 'x-overflow': 'reject-publish' };
const toTarget = { 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': 'target' };

const queue = (name: string, args: Fields = {}): Call => [
  'queue.declare',
  { queue: name, durable: true, arguments: args },
];
const exchange = (name: string, type: string, args: Fields): Call => [
  'exchange.declare',
  { exchange: name, type, durable: true, arguments: args },
];

const delayedExchange = exchange('delayed', 'x-delayed-message', { 'x-delayed-type': 'fanout' });
const delayed = { count: 100_000, to: { exchange: 'delayed' }, headers: { 'x-delay': WAIT } };

function expiring(name: string, args: Fields): Burst {
  const setUp = [queue('target'), queue('source', { ...args, ...toTarget, 'x-message-ttl': WAIT })];
  return { name: `500,000 messages expire in ${name}`, count: 500_000, setUp };
}

/** A TTL queue behind a headers exchange, which passes the messages that do not wait there on to the next level. */
function level(number: number, ttl: number): Call[] {
  const [name, next] = [`level.${number}`, `level.${number - 1}`];
  return [
    exchange(name, 'headers', { 'alternate-exchange': next }),
    queue(name, { ...atLeastOnce, 'x-message-ttl': ttl, 'x-dead-letter-exchange': next }),
    ['queue.bind', { queue: name, exchange: name, arguments: { 'x-match': 'all', [name]: true } }],
  ];
}

const BURSTS: Burst[] = [
  {
    name: '100,000 delays fall due',
    ...delayed,
    setUp: [delayedExchange, queue('target'), ['queue.bind', { queue: 'target', exchange: 'delayed' }]],
  },
  {
    name: '100,000 delays fall due and are parked',
    ...delayed,
    setUp: [delayedExchange, queue('springhare.delay.parked')],
    arrivesIn: 'springhare.delay.parked',
  },
  {
    name: '100,000 messages pass three TTL queues',
    count: 100_000,
    setUp: [
      exchange('level.0', 'fanout', {}),
      queue('target', { ...atLeastOnce, 'x-message-ttl': WAIT, 'x-dead-letter-exchange': 'amq.fanout' }),
      ['queue.bind', { queue: 'target', exchange: 'level.0' }],
      ...[1, 2, 4, 8, 16, WAIT].flatMap((ttl, index) => level(index + 1, ttl)),
    ],
    to: { exchange: 'level.6' },
    headers: { 'level.6': true, 'level.3': true, 'level.1': true },
  },
  expiring('a classic queue', {}),
  expiring('a quorum queue', quorum),
  expiring('an at-least-once queue', atLeastOnce),
  {
    name: '500,000 messages are rejected by one nack',
    count: 500_000,
    setUp: [queue('target'), queue('source', toTarget)],
    prepare: ({ load, url }, count) => load.hold(url, 'source', count),
    trigger: ({ load }) => load.rejectHeld(),
  },
  {
    name: '500,000 messages are over a new length limit',
    count: 500_000,
    setUp: [queue('target'), queue('source', toTarget)],
    trigger: ({ managementUrl }) =>
      fetch(`${managementUrl}/api/policies/%2F/empty`, {
        method: 'PUT',
        headers: { authorization: `Basic ${btoa('guest:guest')}`, 'content-type': 'application/json' },
        body: JSON.stringify({ pattern: '^source$', definition: { 'max-length': 0 } }),
      }),
  },
  {
    name: '500,000 ready messages are only consumed',
    count: 500_000,
    setUp: [queue('source')],
    arrivesIn: 'source',
    isReady: true,
  },
];

function side(burst: Burst, onDisk: boolean): Run {
  return async (bench: Bench) => {
    const { count, setUp, to = { routingKey: 'source' }, headers, arrivesIn = 'target' } = burst;
    const dataDir = onDisk ? bench.temporaryFolder() : undefined;
    const host: Parts['host'] = bench.worker(new URL('./host.js', import.meta.url));
    const load: Parts['load'] = bench.worker(new URL('./load.js', import.meta.url));
    const parts = { host, load, ...(await host.start(dataDir)) };
    await load.fill(parts.url, setUp, to, headers, count);
    await burst.prepare?.(parts, count);
    const drain = (): Promise<void> => load.drain(parts.url, [arrivesIn], count);
    const drained = burst.isReady ? undefined : drain();
    await host.watchStalls();
    const began = performance.now();
    await Promise.all([burst.trigger ? burst.trigger(parts) : host.skip(WAIT), drained ?? drain()]);
    const lateness = performance.now() - began;
    const value = await host.longestStall();
    await host.stop();
    return { value, 'lateness of the last': lateness };
  };
}

const rows: Row[] = BURSTS.map((burst) => ({
  name: burst.name,
  label: 'longest stall',
  unit: 'ms',
  better: 'lower',
  target: burst.isReady ? undefined : { limit: 100 },
  also: {
    'lateness of the last': {
      label: 'until the last has arrived',
      unit: 'ms',
      better: 'lower',
      target: burst.isReady ? undefined : { limit: 1000 },
    },
  },
  sides: { 'Data directory': side(burst, true) },
  references: { 'In memory': side(burst, false) },
}));

export default { title: 'The bundled broker, when a whole backlog must move at once', rows } satisfies Suite;
