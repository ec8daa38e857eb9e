import { readFileSync } from 'node:fs';
import { Outbox, RabbitAdmin, RabbitTemplate, Scheduler } from 'springhare';
import { describe, expect, test } from 'vitest';
import { BYTES, clockFrom, HEADERS, MINUTE, Paid, STATE, shop, WRITTEN_AT } from './formats/shop.js';
import { deploy, query, recorder } from './support.js';

describe.each([1])('the dump of format %i', (format) => {
  /** Starts the shop on the dump, some minutes after that was written. */
  async function open(minutes: number) {
    const { url, start } = await deploy();
    await query(url, readFileSync(new URL(`fixtures/format-${format}.sql`, import.meta.url), 'utf8'));
    const calls: unknown[][] = [];
    const [waiting, later, full, absent] = [
      recorder('waiting'),
      recorder('later'),
      recorder('full'),
      recorder('absent'),
    ];
    const app = await start([...shop(calls), ...[waiting, later, full, absent].map(({ Recorder }) => Recorder)], {
      rabbitmq: { clock: clockFrom(WRITTEN_AT + minutes * MINUTE) },
    });
    const callsOf = (name: string) => calls.flatMap(([called, ...values]) => (called === name ? [values] : []));
    return { app, rabbit: app.get(RabbitTemplate), callsOf, waiting, later, full, absent };
  }

  test('sends its waiting messages as they were written', async () => {
    const { callsOf, waiting, full } = await open(5);

    await expect.poll(() => waiting.messages.length).toBe(4);
    const [binary, compressed, forwarded, delayed] = waiting.messages;
    expect(binary).toMatchObject({
      body: BYTES,
      properties: { messageId: 'binary', headers: HEADERS, priority: 3, timestamp: new Date(WRITTEN_AT) },
    });
    expect(compressed!.body.toString()).toBe('{"id":"compressed"}');
    expect([forwarded!.body.toString(), forwarded!.properties.headers.small]).toEqual(['{"id":"forwarded"}', 7]);
    expect(delayed!.body.toString()).toBe('{"id":"delayed"}');
    await expect.poll(() => callsOf('note')).toEqual([['waiting']]);
    await expect.poll(full.payloads).toEqual([{ id: 'refused' }]);
  });

  test('lists and replays its parked message', async () => {
    const { app, absent } = await open(5);
    const outbox = app.get(Outbox);

    expect(await outbox.listParked()).toMatchObject([
      { routingKey: 'absent', error: expect.stringContaining('absent') },
    ]);
    expect(await outbox.replayParked()).toBe(1);

    await expect.poll(absent.payloads).toEqual([{ id: 'parked' }]);
  });

  test('knows the message that its inbox has recorded', async () => {
    const { rabbit, callsOf } = await open(5);

    await rabbit.convertAndSend('', 'charges', { id: 'known' }, { messageId: 'charge-1' });
    await rabbit.convertAndSend('', 'charges', { id: 'new' }, { messageId: 'charge-2' });

    await expect.poll(() => callsOf('charge')).toEqual([['new']]);
  });

  test('lists and cancels its schedules, and goes on with its sagas', async () => {
    const { app, rabbit, callsOf } = await open(5);
    const scheduler = app.get(Scheduler);
    const timeout = { routingKey: 'fulfilment' };
    const reminder = { id: 'reminder', routingKey: 'later', at: new Date(WRITTEN_AT + 60 * MINUTE) };
    expect(await scheduler.list()).toMatchObject([timeout, timeout, reminder, { id: 'note' }, { id: 'unwanted' }]);

    expect(await scheduler.cancel('unwanted')).toBe(true);
    for (const id of ['done', 'open']) await rabbit.publish(Paid, { id });

    await expect.poll(() => callsOf('paid')).toEqual([['open', STATE]]);
    await expect.poll(() => scheduler.list()).toMatchObject([timeout, reminder, { id: 'note' }]);
    const parked = () => app.get(RabbitAdmin).listParked('fulfilment');
    await expect.poll(parked).toMatchObject([{ error: expect.stringMatching(/"done" is completed/) }]);
  });

  test('fires its schedules, its timeouts and its job when their time has come', async () => {
    const { callsOf, later } = await open(24 * 60);

    await expect.poll(later.payloads).toEqual([{ id: 'reminder' }, { id: 'unwanted' }]);
    await expect.poll(() => callsOf('note')).toContainEqual(['scheduled']);
    await expect
      .poll(() => callsOf('expire'))
      .toEqual([
        ['open', STATE],
        ['slow', STATE],
      ]);
    await expect.poll(() => callsOf('nightly')).toEqual([[new Date('2026-01-02T01:00:00Z')]]);
  });
});
