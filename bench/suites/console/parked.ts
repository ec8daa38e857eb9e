import { setTimeout } from 'node:timers/promises';
import { connect } from 'amqplib';
import { type Bench, type BrokerKind, expectCount, type Row, type Run } from '../../harness/index.js';
import { serveConsole } from './served.js';

interface Groups {
  total: number;
  groups: { id: string; count: number }[];
  reading?: { state: string };
}

/** Groups the messages through the console's own requests, and then replays the larger of two groups. */
function groupAndReplay(kind: BrokerKind, type: string, count: number): Run {
  return async (bench: Bench) => {
    const broker = await bench.freshBroker(kind);
    const connection = await connect(broker.url);
    bench.defer(() => connection.close());
    const channel = await connection.createConfirmChannel();
    for (const name of ['orders', 'orders.parked'])
      await channel.assertQueue(name, { arguments: { 'x-queue-type': type } });
    for (let n = 0; n < count; n++) {
      const error = n % 10 ? `Order ${n} not found` : 'The database is not available';
      const headers = {
        'x-original-queue': 'orders',
        'x-exception-message': error,
        'x-exception-stacktrace': 'at handler\n'.repeat(90),
      };
      channel.sendToQueue('orders.parked', Buffer.alloc(256, 'x'), { headers, persistent: true, messageId: `${n}` });
      if (n % 2000 === 1999) await channel.waitForConfirms();
    }
    await channel.waitForConfirms();

    const url = `${await serveConsole(bench, broker)}/api/springhare`;
    const ask = async <T>(method: string, path: string, authorization: string, body?: object): Promise<T> =>
      JSON.parse(
        (await (await fetch(url + path, { method, headers: { authorization }, body: JSON.stringify(body) })).text()) ||
          '{}',
      );
    const bearer = `Bearer ${(await ask<{ token: string }>('POST', '/session', `Basic ${btoa('guest:guest')}`)).token}`;
    const PATH = '/parked/%2F/orders.parked';
    const start = performance.now();
    let found = await ask<Groups>('GET', `${PATH}/groups`, bearer);
    if (found.reading?.state === 'unread') await ask('POST', `${PATH}/read`, bearer);
    while (found.total === 0) found = await setTimeout(100).then(() => ask<Groups>('GET', `${PATH}/groups`, bearer));
    const grouped = performance.now();
    expectCount('grouped', found.total, count);
    const { replayed } = await ask<{ replayed: number }>('POST', `${PATH}/replay`, bearer, {
      group: found.groups[0]?.id,
    });
    const end = performance.now();
    expectCount('replayed', replayed, 0.9 * count);
    expectCount('arrived', (await channel.checkQueue('orders')).messageCount, 0.9 * count);
    return { value: (grouped - start) / 1000, 'replaying nine tenths': (end - grouped) / 1000 };
  };
}

const row = (where: string, kind: BrokerKind, type: string, count: number): Row => ({
  name: `${count.toLocaleString('en-US')} parked messages, ${where}`,
  label: 'grouping',
  ...{ unit: 's', better: 'lower', runs: 1 },
  also: { 'replaying nine tenths': { unit: 's', better: 'lower' } },
  sides: { Springhare: groupAndReplay(kind, type, count) },
});

export const parked: Row[] = [10_000, 100_000].flatMap((count) => [
  row('on the bundled broker', 'bundled', 'classic', count),
  row('in a classic queue of RabbitMQ', 'rabbitmq', 'classic', count),
  row('in a quorum queue of RabbitMQ', 'rabbitmq', 'quorum', count),
]);
