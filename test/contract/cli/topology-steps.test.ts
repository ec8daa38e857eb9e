import { afterEach, expect, it, vi } from 'vitest';
import { DirectExchange, Queue } from '#client';
import { ManagementApi } from '../../../packages/cli/src/remote/management-api.js';
import { Channel } from '../../../packages/client/src/connection/channel.js';
import { QUIET } from '../../faults/own-broker.js';
import { useApi } from '../http/api.js';
import { audit, bind, keepPublishing, oldOrders, shop, topologyFor } from './topology-setup.js';

const api = useApi({ logger: QUIET });
const { diff, apply, given, takeAll, snapshot, plainUser } = topologyFor(api);

/** More than an apply of an exchange and a queue takes. */
const STEPS = 80;
/** By default: with the exchange deleted, and with the queue deleted. */
const chosen = process.env.TOPOLOGY_FULL
  ? Array.from({ length: STEPS }, (_, step) => step + 1)
  : ['deleteExchange shop', 'deleteQueue orders'];

/** Lets changes reach the broker up to one, given by its number or its name. None after it does, as after a kill. */
function dieAfter(last: number | string): void {
  let [count, dead] = [0, false];
  const changes = ['declareQueue', 'deleteQueue', 'declareExchange', 'deleteExchange', 'bind'];
  for (const [owner, method] of [...changes.map((name) => [Channel, name]), [ManagementApi, 'send']] as any[]) {
    const real = owner.prototype[method];
    vi.spyOn(owner.prototype, method).mockImplementation(async function (this: unknown, ...args) {
      if (dead) throw new Error('killed');
      dead = last === ++count || last === `${method} ${args[0]}`;
      return real.apply(this, args);
    });
  }
}

afterEach(() => void vi.restoreAllMocks());

it.each(chosen)('finishes what was interrupted after step %s', async (step) => {
  const old = [new DirectExchange('shop'), new Queue('orders'), new Queue('audit')];
  await given([...old, ...['orders', 'audit'].map((queue) => bind(queue, 'order.placed'))], 20);
  const { url } = await plainUser();
  const { permissions } = await snapshot();
  const publishers = [
    keepPublishing(url, 'routed', 'shop', 'order.placed', 1),
    keepPublishing(url, 'straight', '', 'orders', 1),
  ];
  const wanted = shop({ quorum: true });
  dieAfter(step);
  const outcome = await apply(wanted).then(() => 'finished', String);
  vi.restoreAllMocks();
  expect(outcome).toMatch(step === STEPS ? /finished/ : /finished|killed/);

  await apply(wanted);
  await Promise.all(publishers.map((each) => each.confirmsMore().then(each.stop)));
  const [routed, straight] = publishers.map((each) => each.confirmed) as [string[], string[]];
  for (const [queue, confirmed] of Object.entries({ orders: [...routed, ...straight], audit: routed })) {
    const bodies = (await takeAll(queue)).map(({ body }) => body);
    expect(audit(bodies, [...oldOrders(20), ...confirmed])).toEqual({ lost: [], overtaken: [], duplicates: 0 });
  }
  expect(await diff(wanted)).toMatchObject({ matches: true, stale: [] });
  expect(await snapshot()).toMatchObject({ permissions, users: [], queues: [{ name: 'audit' }, { name: 'orders' }] });
});
