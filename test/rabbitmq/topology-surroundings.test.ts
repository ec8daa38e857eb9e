import { setTimeout } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { FanoutExchange, Queue } from '#client';
import { commandFor } from '../contract/cli/command.js';
import { audit, bind, keepPublishing, ORDERS_MODULE, shop, topologyFor } from '../contract/cli/topology-setup.js';
import { connect, range } from '../contract/client/setup.js';
import { useApi } from '../contract/http/api.js';

const api = useApi();
const springhare = commandFor(api);
const { given, apply, takeAll, plainUser } = topologyFor(api);

it('loses no dead letter, delay or send of an old instance that keeps running', async () => {
  const waiting = new Queue('waiting', { ttl: 300, deadLetterExchange: 'shop' });
  await given([...shop(), waiting, new FanoutExchange('wait'), bind('waiting', '', 'wait')], 5000);
  const { url } = await plainUser();
  const old = connect(url);
  await old.admin.declare(...shop());
  const confirmed: string[] = [];
  const send = (body: string, exchange: string, key: string, options = {}) =>
    old.template.convertAndSend(exchange, key, body, options).then(() => confirmed.push(body));
  await Promise.all(
    range(200).flatMap((n) => [
      send(`delayed ${n}`, 'shop', 'order.due', { delay: 1 + n * 25 }),
      send(`named ${n}`, '', 'orders', { delay: 1 + n * 25 }),
    ]),
  );
  const dying = keepPublishing(url, 'dead', 'wait', 'order.late');
  let applied = false;
  const sending = (async () => {
    for (let n = 0; !applied; n++) await send(`sent ${n}`, 'shop', 'order.paid').catch(() => setTimeout(50));
  })();

  const run = await springhare.spawn('topology', 'apply', ORDERS_MODULE, '--yes').finish();
  applied = true;
  expect(run.status, run.stderr).toBe(0);
  await Promise.all([sending, dying.confirmsMore().then(dying.stop)]);
  await send('after 0', 'shop', 'order.paid');
  const bodies: string[] = [];
  const stillAbsent = async () => {
    bodies.push(...(await takeAll()).map(({ body }) => body));
    return audit(bodies, [...confirmed, ...dying.confirmed]).lost;
  };
  await expect.poll(stillAbsent, { timeout: 90_000, interval: 500 }).toEqual([]);
});

it('goes by exact bytes for a new limit, although RabbitMQ tells them late', async () => {
  await given(shop(), 10);
  await expect(apply(shop({ maxLengthBytes: 49 }))).rejects.toThrow('10 messages of 50 bytes');
  await apply(shop({ maxLengthBytes: 50 }));
  expect(await takeAll()).toHaveLength(10);
});

it('refuses to delete a quorum queue that still keeps dead letters', async () => {
  const keeping = { deadLetterExchange: 'nowhere', deadLetterStrategy: 'at-least-once', overflow: 'reject-publish' };
  await given(shop({ quorum: true, ttl: 1, ...keeping }), 1);
  await expect.poll(async () => (await api.read('/queues/~/orders')).messages_dlx, { timeout: 60_000 }).toBe(1);
  await expect(apply(shop())).rejects.toThrow('keeps dead letters');
});
