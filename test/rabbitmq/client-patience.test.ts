// Too slow for `npm test`, and they need a broker in another process.
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { connect, outcomeOf } from '../contract/client/setup.js';
import { startRabbit } from './launcher/index.js';

let node;
beforeAll(async () => {
  node = await startRabbit({ plugins: [] });
});
afterAll(() => node?.close());

const block = (milliseconds) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);

test('keeps its connections while a handler blocks the event loop for 22 s', async () => {
  const { template, queue, listen, events } = connect(node.url);
  const name = await queue();
  await listen(name, (milliseconds) => block(milliseconds));
  for (const milliseconds of [22_000, 1]) {
    expect(await template.convertSendAndReceive('', name, milliseconds, { timeout: 60_000 })).toBe('timed-out');
  }
  expect(events.lost).toEqual([]);
});

test('keeps a connection that an alarm blocks for as long as a send waits', async () => {
  const { template, queue, events } = connect(node.url);
  const name = await queue();
  await node.ctl('set_vm_memory_high_watermark', '0.000001');
  onTestFinished(async () => void (await node.ctl('set_vm_memory_high_watermark', '0.6')));
  await expect
    .poll(() => [outcomeOf(template.convertAndSend(name, 0)), events.blocked.length][1], { interval: 200 })
    .toBe(1);
  expect([await outcomeOf(template.convertAndSend(name, 1)), events.lost]).toEqual(['BLOCKED', []]);
});
