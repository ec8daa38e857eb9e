import { expect, it } from 'vitest';
import { commandFor } from '../contract/cli/command.js';
import { audit, keepPublishing, ORDERS_MODULE, oldOrders, shop, topologyFor } from '../contract/cli/topology-setup.js';
import { useApi } from '../contract/http/api.js';

const [MESSAGES, KILLS] = process.env.TOPOLOGY_FULL ? [100_000, 20] : [10_000, 6];
/** What one kill can repeat. */
const WINDOW = 500;
const HOLDING = 'springhare.move.held.orders';

const api = useApi();
const springhare = commandFor(api);
const { given, takeAll, snapshot, diff, plainUser } = topologyFor(api);
const startApply = () => springhare.spawn('topology', 'apply', ORDERS_MODULE, '--yes');

/** Over HTTP, RabbitMQ's counts are seconds old. The connection is short, since apply closes any that it finds. */
async function depthOf(queue: string): Promise<number> {
  const connection = await api.connect();
  const ended = new Promise<undefined>((resolve) => connection.once('close', () => resolve(undefined)));
  const ask = async () =>
    (await (await connection.createChannel()).on('error', () => {}).checkQueue(queue)).messageCount;
  const depth = await Promise.race([ask().catch(() => undefined), ended]);
  void connection.close().catch(() => {});
  return depth ?? 0;
}

const isQuorum = async () => (await api.read('/queues/~/orders?columns=type')).type === 'quorum';
const isFenced = async () => (await api.read(`/permissions/~/${api.username}`)).configure !== '.*';
const hasPassed = async (queue: string, share: number) => (await depthOf(queue).catch(() => 0)) >= share * MESSAGES;

/** When to kill each run: all along the way out, as the fence goes up, at the swap, and all along the way back. */
function moments(): (() => Promise<boolean>)[] {
  const shares = Array.from({ length: KILLS / 2 - 1 }, (_, index) => (index + 1) / (KILLS / 2));
  return [
    ...shares.map((share) => () => hasPassed(HOLDING, share)),
    isFenced,
    isQuorum,
    ...shares.map((share) => () => hasPassed('orders', share)),
  ];
}

it(`makes a quorum queue of ${MESSAGES} messages under publishers, although it is killed ${KILLS} times`, async () => {
  await given(shop(), MESSAGES);
  const { url } = await plainUser();
  const { permissions } = await snapshot();
  const publishers = [
    keepPublishing(url, 'routed', 'shop', 'order.paid', 2),
    keepPublishing(url, 'straight', '', 'orders', 2),
  ];
  await Promise.all(publishers.map((each) => each.confirmsMore()));
  const start = Date.now();
  for (const isTime of moments()) {
    const run = startApply();
    // It has started once it has shown its plan.
    const isDue = async () => run.status !== null || (run.stderr.includes('run it again') && (await isTime()));
    await expect.poll(isDue, { timeout: 120_000, interval: 20 }).toBe(true);
    run.child.kill('SIGKILL');
    await run.ended;
    expect(run.child.signalCode, run.stderr).toBe('SIGKILL');
  }
  await startApply().output();
  const seconds = Math.round((Date.now() - start) / 1000);
  await Promise.all(publishers.map((each) => each.confirmsMore().then(each.stop)));

  const confirmed = [...oldOrders(MESSAGES), ...publishers.flatMap((each) => each.confirmed)];
  const { lost, overtaken, duplicates } = audit(
    (await takeAll()).map(({ body }) => body),
    confirmed,
  );
  console.log({ seconds, confirmed: confirmed.length, lost: lost.length, overtaken: overtaken.length, duplicates });
  expect({ lost, overtaken }).toEqual({ lost: [], overtaken: [] });
  expect(duplicates).toBeLessThanOrEqual(KILLS * WINDOW);
  expect(await diff(shop({ quorum: true }))).toMatchObject({ matches: true });
  expect(await snapshot()).toMatchObject({ permissions, users: [], queues: [{ name: 'orders', type: 'quorum' }] });
}, 900_000);

it('lets only one apply run in a vhost', async () => {
  await given(shop(), 3);
  const channel = await (await api.connect()).createChannel();
  await channel.assertQueue('springhare.apply.lock', { exclusive: true });
  expect(await startApply().finish()).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('Another apply is running'),
  });
  await channel.deleteQueue('springhare.apply.lock');

  const runs = await Promise.all([startApply().finish(), startApply().finish()]);
  expect(runs.map(({ status }) => status)).toContain(0);
  expect((await takeAll()).map(({ body }) => body)).toEqual(oldOrders(3));
  expect(await diff(shop({ quorum: true }))).toMatchObject({ matches: true });
});
