import {
  type Bench,
  type BrokerKind,
  expectCount,
  type Remote,
  type Row,
  type Run,
  type Suite,
} from '../../harness/index.js';
import type { Speed } from '../shared/meter.js';
import { countMessages, createQueue } from '../shared/queue.js';
import type { Settings } from './drivers/driver.js';
import type * as Roles from './roles.js';

type Library = Roles.Library;
type Load = (bench: Bench, library: Library, settings: Settings, kind: BrokerKind) => Promise<Speed>;
type Options = Omit<Settings, 'url' | 'queue'>;

const PEERS: Record<string, Library> = {
  '@golevelup/nestjs-rabbitmq': 'golevelup',
  '@nestjs/microservices': 'nest',
  'rabbitmq-client': 'rabbitmq-client',
};
const BROKER_NAMES = { bundled: 'Bundled broker', memory: 'Bundled broker in memory', rabbitmq: 'RabbitMQ' };
/** Enough for each run to last about a second or more. */
const MESSAGES = { bundled: 150_000, memory: 150_000, rabbitmq: 50_000 };

function role(bench: Bench): Remote<typeof Roles> {
  return bench.worker(new URL('./roles.js', import.meta.url));
}

const consume: Load = async (bench, library, settings, kind) => {
  await role(bench).fill(library, settings, MESSAGES[kind]);
  const listener = role(bench);
  await listener.listen(library, settings, MESSAGES[kind]);
  return listener.finishListening();
};

const send: Load = async (bench, library, settings) => {
  const sender = role(bench);
  const { speed, total } = await sender.sendForAWhile(library, settings);
  const batched = settings.batching && library === 'springhare';
  expectCount('orders', await (batched ? sender.countBatched(settings) : countMessages(settings)), total);
  return speed;
};

function request(inFlight: number): Load {
  return async (bench, library, settings) => {
    const server = role(bench);
    await server.answer(library, settings);
    const speed = await role(bench).requestForAWhile(library, settings, inFlight);
    await server.stop();
    return speed;
  };
}

const sendAndConsume: Load = async (bench, library, settings, kind) => {
  const listener = role(bench);
  await listener.listen(library, settings, MESSAGES[kind]);
  await role(bench).sendAll(library, settings, MESSAGES[kind]);
  return listener.finishListening();
};

function side(load: Load, kind: BrokerKind, library: Library, options: Options): Run {
  return async (bench) => load(bench, library, { ...(await createQueue(bench, kind)), ...options }, kind);
}

function peers(load: Load, kind: BrokerKind, options: Options): Record<string, Run> {
  return Object.fromEntries(Object.entries(PEERS).map(([name, library]) => [name, side(load, kind, library, options)]));
}

function row(name: string, ratio: number, load: Load, kind: BrokerKind, options: Options, peersOn = kind): Row {
  return {
    name,
    unit: 'a second',
    target: { ratio },
    also: { CPU: { unit: 'µs each', better: 'lower' } },
    sides: { Springhare: side(load, kind, 'springhare', options), ...peers(load, peersOn, options) },
    references: { amqplib: side(load, peersOn, 'amqplib', options) },
  };
}

function rowsOn(kind: BrokerKind): Row[] {
  // RabbitMQ limits every library, so there it is enough to be no slower.
  const on = (name: string, ratio: number, load: Load, options: Options = {}): Row =>
    row(`${BROKER_NAMES[kind]}: ${name}`, kind === 'rabbitmq' ? 1 : ratio, load, kind, options);
  return [
    on('consume into class instances', 2.5, consume, { typed: true }),
    on('consume plain JSON', 1.5, consume),
    on('confirmed sends, 256 in flight', 1.2, send),
    on('batched sends, 256 in flight', 2, send, { batching: true }),
    on('requests, 64 in flight', 2.5, request(64)),
    on('requests, 64 in flight, peers with noDelay', 1, request(64), { noDelay: true }),
    on('requests, one at a time', 20, request(1)),
    on('requests, one at a time, peers with noDelay', 1, request(1), { noDelay: true }),
  ];
}

/** A feature may cost 15% more than the same check without it. */
function featureRow(name: string, feature: string, check: NonNullable<Options['check']>): Row {
  const { by } = check;
  const listener = (given: Options['check']): Run =>
    side(consume, 'bundled', 'checked', { typed: by === 'class', check: given });
  return {
    name: `${BROKER_NAMES.bundled}: consume ${name}`,
    unit: 'a second',
    target: { ratio: 0.87 },
    also: { CPU: { unit: 'µs each', better: 'lower' } },
    sides: { [feature]: listener(check), 'Typed listener': listener({ by }) },
  };
}

function guardedRow(name: string, options: Options): Row {
  const listener = (library: Library): Run => side(consume, 'bundled', library, { ...options, guarded: true });
  return {
    name: `${BROKER_NAMES.bundled}: consume ${name}, in Nest with a guard`,
    unit: 'a second',
    target: { ratio: 1.5 },
    also: { CPU: { unit: 'µs each', better: 'lower' } },
    sides: { Springhare: listener('springhare-nest'), '@golevelup/nestjs-rabbitmq': listener('golevelup') },
  };
}

export default {
  title: 'The framework against its peers, with a 220-byte order',
  rows: [
    ...rowsOn('bundled'),
    featureRow('by a contract with a class', 'Contract', { by: 'class', contract: true }),
    featureRow('by a contract with a schema', 'Contract', { by: 'schema', contract: true }),
    featureRow('in order, with 10,000 keys', 'With orderBy', { by: 'class', keys: 10_000 }),
    guardedRow('into class instances', { typed: true }),
    guardedRow('plain JSON', {}),
    // With a data directory, a sender with 256 in flight spends much of its time waiting for the flush.
    ...rowsOn('memory').filter(({ name }) => name.includes('batched')),
    ...rowsOn('rabbitmq'),
    row(
      'Send and consume: ours on its broker, peers on RabbitMQ',
      3,
      sendAndConsume,
      'bundled',
      { typed: true },
      'rabbitmq',
    ),
  ],
} satisfies Suite;
