import { ConnectionFactory, RabbitAdmin } from 'springhare';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startRabbit } from '../rabbitmq/launcher/index.js';
import { Fleet } from './kill/fleet.js';
import { startPostgres } from './launcher.js';
import { column, query, range } from './support.js';

const KILLS = Number(process.env.KILLS ?? 10);
const SEED = Number(process.env.KILL_SEED ?? 1);
const STEPS = ['bill', 'ship', 'remind'];
/** Each server is restarted once in each run of this many kills. */
const ROUND = Math.min(KILLS, 40);

let state = SEED;
function below(limit: number): number {
  state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
  return Math.floor((state / 2 ** 32) * limit);
}

test(`each committed order takes effect once through ${KILLS} kills, and no other does`, {
  timeout: 240_000 + KILLS * 10_000,
}, async () => {
  const [rabbit, postgres] = await Promise.all([startRabbit({ plugins: [] }), startPostgres()]);
  const { url } = postgres;
  await query(url, 'create table orders (id text primary key); create table effects (id text, step text)');
  const fleet = new Fleet(3, [rabbit.url, url]);
  const logger = { debug() {}, info() {}, warn() {}, error() {} };
  const factory = new ConnectionFactory({ url: rabbit.url, logger });
  const admin = new RabbitAdmin(factory);
  onTestFinished(async () => {
    await Promise.all([fleet.close(), factory.close()]);
    await Promise.all([rabbit.close(), postgres.close()]);
  });

  const until = (what: string, holds: () => boolean | Promise<boolean>, interval = 3) =>
    vi.waitUntil(holds, { timeout: 120_000, interval }).catch((cause) => {
      throw new Error(`Never saw ${what}.\n${fleet.logs}`, { cause });
    });
  const untilMore = (word: 'committed' | 'failed' | 'delivered', count: number) => {
    const wanted = fleet.said(word).length + count;
    return until(`${count} more ${word}`, () => fleet.said(word).length >= wanted, 10);
  };
  const untilAll = (word: 'ready' | 'closedShop') =>
    until(`all ${word}`, () => fleet.running.every(({ said }) => said[word].length > 0));

  const restarts = { postgres: 0, rabbitmq: 0 };
  async function killOne(number: number): Promise<void> {
    const [place, commits, isEarly] = [below(3), 1 + below(12), below(8) === 0];
    const [round, turn] = [Math.floor(number / ROUND), number % ROUND];
    const victim = () => fleet.running[place]!;
    // By turns, a server is killed and shut down in good order. The instance dies while it is away.
    const end = round % 2 === 0 ? 'kill' : 'stop';
    if (turn === Math.floor(ROUND / 3)) {
      await untilAll('ready');
      await postgres[end]();
      await untilMore('failed', 6);
      await victim().kill();
      await postgres.start();
      await untilMore('committed', 6);
      restarts.postgres++;
    } else if (turn === Math.floor((2 * ROUND) / 3)) {
      await untilAll('ready');
      await rabbit[end]();
      await untilMore('committed', 20);
      await victim().kill();
      await rabbit.start();
      await untilMore('delivered', 6);
      restarts.rabbitmq++;
    } else {
      const wanted = isEarly ? 0 : victim().said.committed.length + commits;
      await until('the next victim at work', () => victim().said.committed.length >= wanted);
      await victim().kill();
    }
  }

  const began = Date.now();
  await untilAll('ready');
  for (const number of range(KILLS)) await killOne(number);
  await untilAll('ready');
  for (const instance of fleet.running) instance.closeShop();
  await untilAll('closedShop');

  // A process that dies three times while it handles one message cannot be told from one that the message killed.
  const parked: string[] = [];
  const missing = `select id, step from orders, unnest($1::text[]) step except select id, step from effects`;
  const waiting = `select 1 from springhare.outbox`;
  const isSettled = async () => {
    for (const queue of STEPS) {
      const found = await admin.listParked(queue);
      parked.push(...found.map(({ error }) => String(error)));
      if (found.length > 0) await admin.replayParked(queue, { limit: found.length });
    }
    if ((await query(url, missing, [STEPS])).length > 0 || (await query(url, waiting)).length > 0) return false;
    const queues = await rabbit.ctl('list_queues', '--no-table-headers', 'name', 'messages');
    return STEPS.every((queue) => new RegExp(`^${queue}\\s+0$`, 'm').test(queues));
  };
  await until('every order take effect and the queues empty', isSettled, 200);

  const orders = new Set(await column<string>(url, 'select id from orders'));
  const effects = await query(url, 'select id, step, count(*)::int as times from effects group by id, step');
  const [committed, rolledBack] = [fleet.said('committed'), fleet.said('rolledBack')];
  console.log({
    seed: SEED,
    kills: KILLS,
    restarts,
    seconds: Math.round((Date.now() - began) / 1000),
    orders: orders.size,
    rolledBack: rolledBack.length,
    failed: fleet.said('failed').length,
    effects: effects.length,
    deliveries: fleet.said('delivered').length,
    replayed: parked.length,
  });
  expect(effects.filter(({ id, times }) => times !== 1 || !orders.has(id))).toEqual([]);
  expect(effects).toHaveLength(orders.size * STEPS.length);
  expect(committed.filter((id) => !orders.has(id))).toEqual([]);
  expect(rolledBack.filter((id) => orders.has(id))).toEqual([]);
  expect(rolledBack.length).toBeGreaterThan(0);
  expect(parked.filter((error) => !/died/.test(error))).toEqual([]);
  expect(parked.length).toBeLessThanOrEqual(KILLS / 3);
  expect(fleet.crashes).toEqual([]);
});
