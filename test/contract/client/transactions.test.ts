import { expect, test } from 'vitest';
import { unique, useTarget } from '../../support/target.js';
import { connect, fail, proxyTo, range, QUICK_RETRY as retry } from './setup.js';

const target = useTarget();

test('sends nothing until the work has succeeded, and leaves sends outside it alone', async () => {
  const { template, queue, count, holds } = connect(target.url);
  const [inside, outside] = [await queue(), await queue()];
  const committed = template.transaction(async () => {
    await template.convertAndSend(inside, 1);
    await template.convertAndSend('', inside, 2, { delay: 1 });
    await holds(outside, 1);
    return count(inside);
  });
  await template.convertAndSend(outside, 3);
  expect(await committed).toBe(0);
  await holds(inside, 2);
});

test('rolls back sends and receipts when the work fails, and commits both when it does not', async () => {
  const { template, queue, count, holds } = connect(target.url);
  const [from, to] = [await queue(), await queue()];
  await template.convertAndSend(from, 'parcel');
  const move = (after) =>
    template.transaction(async (tx) => {
      await tx.convertAndSend(to, await tx.receiveAndConvert(from));
      after();
    });
  await expect(move(fail)).rejects.toThrow('boom');
  await holds(from, 1);
  expect(await count(to)).toBe(0);
  await move(() => {});
  expect([await count(from), await count(to)]).toEqual([0, 1]);
});

test('commits nothing if an exchange is missing, and reports an unroutable message', async () => {
  const { template, queue, count } = connect(target.url);
  const name = await queue();
  const sendBoth = (exchange) =>
    template.transaction(() =>
      Promise.all([template.convertAndSend(name, 1), template.convertAndSend(exchange, unique('none'), 2)]),
    );
  await expect(sendBoth(unique('none'))).rejects.toMatchObject({ code: 'NOT_FOUND' });
  expect(await count(name)).toBe(0);
  await expect(sendBoth('')).rejects.toMatchObject({ code: 'UNROUTABLE' });
  expect(await count(name)).toBe(1);
});

test("commits only the successful attempt's sends of a transacted listener", async () => {
  const { template, queue, listen, next, count } = connect(target.url);
  const [name, results] = [await queue(), await queue()];
  let attempts = 0;
  await listen(
    name,
    async () => {
      await template.convertAndSend(results, ++attempts);
      if (attempts < 3) fail();
    },
    { transacted: true, retry },
  );
  await template.convertAndSend(name, 'go');
  expect(String((await next(results)).body)).toBe('3');
  expect(await count(results)).toBe(0);
});

test.each([
  ['is unroutable', async () => unique('none')],
  ['is refused by a full queue', ({ queue }) => queue({ maxLength: 0, overflow: 'reject-publish' })],
])('commits a transacted handler once, and parks its message, when one of its sends %s', async (_, badTarget) => {
  const client = connect(target.url);
  const { admin, template, queue, listen, holds, count } = client;
  const [name, good, bad] = [await queue(), await queue(), await badTarget(client)];
  await listen(name, () => Promise.all([good, bad].map((to) => template.convertAndSend(to, 1))).then(() => {}), {
    transacted: true,
    retry,
  });
  await template.convertAndSend(name, 'go');
  await holds(`${name}.parked`, 1);
  expect(await count(good)).toBe(1);
  expect(await admin.listParked(name)).toMatchObject([{ error: expect.stringMatching(/other sends were committed/) }]);
});

test("commits a handler's reply with its other sends, or not at all", async () => {
  const { template, queue, listen, holds, count } = connect(target.url);
  const [name, audit, results] = [await queue(), await queue(), await queue()];
  const invoke = (to) => template.convertAndSend(to, audit, 1).then(() => 'result');
  await listen(name, { invoke, sendTo: results }, { transacted: true, retry });
  await template.convertAndSend(name, unique('missing'));
  await holds(`${name}.parked`, 1);
  expect(await template.convertSendAndReceive(name, '')).toBe('result');
  await template.convertAndSend(name, '');
  await holds(results, 1);
  expect(await count(audit)).toBe(2);
});

test("rolls back a failed handler's sends although the error handler forgives it, and keeps that one's own", async () => {
  const { template, queue, listen, holds, count } = connect(target.url);
  const [name, work, alerts, results] = [await queue(), await queue(), await queue(), await queue()];
  const errorHandler = { handleError: () => template.convertAndSend(alerts, 1).then(() => 'sorry') };
  const invoke = () => template.convertAndSend(work, 1).then(() => fail());
  await listen(name, { invoke, sendTo: results }, { transacted: true, errorHandler });
  await template.convertAndSend(name, 'go');
  await holds(results, 1);
  expect([await count(work), await count(alerts)]).toEqual([0, 1]);
});

test('holds a manual acknowledgement back until the commit has succeeded', async () => {
  const { template, queue, listen, holds } = connect(target.url);
  const name = await queue();
  const invoke = (acknowledgment) => template.convertAndSend(unique('missing'), '', 1).then(acknowledgment.ack);
  await listen(name, { parameters: ['acknowledgment'], invoke }, { transacted: true, ackMode: 'manual', retry });
  await template.convertAndSend(name, 'go');
  await holds(`${name}.parked`, 1);
});

test('parks a message whose handler acknowledges it and then throws, and commits nothing', async () => {
  const { template, queue, listen, holds, count } = connect(target.url);
  const [work, out] = [await queue(), await queue()];
  const invoke = (acknowledgment) => template.convertAndSend(out, 1).then(acknowledgment.ack).then(fail);
  await listen(work, { parameters: ['acknowledgment'], invoke }, { transacted: true, ackMode: 'manual', retry });
  await template.convertAndSend(work, 'go');
  await holds(`${work}.parked`, 1);
  expect(await count(out)).toBe(0);
});

test('acknowledges all that a transaction has received from a quorum queue', async () => {
  const { template, queue } = connect(target.url);
  const name = await queue({ quorum: true });
  await Promise.all(range(200).map((n) => template.convertAndSend(name, n)));
  await template.transaction(async () => {
    for (const _ of range(200)) await template.receive(name);
  });
  await template.convertAndSend(name, 'last');
  expect(await template.receiveAndConvert(name, { timeout: 5000 })).toBe('last');
});

test('parks a message whose commit was never answered, and does not commit again', async () => {
  const owner = connect(target.url);
  const [work, out] = [await owner.queue(), await owner.queue()];
  const proxy = await proxyTo(target.url);
  const { listen, template } = connect(proxy.url);
  await listen(work, (n) => template.convertAndSend(out, n), { transacted: true });
  proxy.withhold = 'tx.commit-ok';
  await owner.template.convertAndSend(work, 1);
  await owner.holds(out, 1);
  proxy.cut();
  proxy.withhold = undefined;
  await owner.holds(`${work}.parked`, 1);
  expect(await owner.admin.listParked(work)).toMatchObject([{ error: expect.stringMatching(/commit/) }]);
  expect(await owner.count(out)).toBe(1);
});
