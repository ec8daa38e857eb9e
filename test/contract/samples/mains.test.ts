import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { run, tsc } from '../../support/command.js';
import { useTarget } from '../../support/target.js';

const target = useTarget();
let compiled;

beforeAll(async () => {
  // Inside the checkout, 'springhare' resolves to the built package.
  mkdirSync('.build', { recursive: true });
  compiled = mkdtempSync('.build/samples-');
  expect(await run([tsc, '-p', 'samples', '--outDir', compiled])).toEqual({ ok: true, output: '' });
}, 120_000);
afterAll(() => rmSync(compiled, { recursive: true }));

const prints = {
  'quick-start': ['Order 1 is still unpaid after'],
  'point-to-point': ['Received Helsinki, founded in 1550'],
  fanout: ['print', 'radio', 'web'].map((desk) => `news.${desk} heard: Hare beats tortoise`),
  topic: [
    'key topic\n  topics.exact got hello\n  topics.wildcard got hello\n  topics.unbound got nothing',
    'key topic.news.today\n  topics.exact got nothing\n  topics.wildcard got hello\n  topics.unbound got nothing',
    'matched no binding',
  ],
  headers: [
    'documents.printer got invoice.pdf\n  documents.archive got invoice.pdf',
    'documents.printer got nothing\n  documents.archive got report.pdf',
  ],
  'work-queue': ['The first worker', 'The second worker', ...[1, 2, 3, 4, 5].map((id) => `finished job ${id}`)],
  'order-timeout': ['order 1: it is paid', 'order 2: it is closed'],
  'request-reply': ['€3.00', 'The service failed: We do not sell caviar'],
  'retry-and-replay': ['Attempt 2 failed', 'Parked: The mail server is down', 'Delivered to ada@example.com'],
  payments: ['The breaker is open', 'The breaker is closed', 'All 300 charges went through'],
  cluster: ['All 5 payments are booked'],
  'spring-interop': ['Java reads com.example.shop.Shipment {"orderId":7,"trackingCode":"SH-2026-7"}'],
};

const runMain = (name: string, url: string | undefined) =>
  run([process.execPath, join(compiled, name, 'main.js')], '.', { ...process.env, RABBITMQ_URL: url });

test.concurrent.for(Object.entries(prints))(
  '%s runs on the broker of RABBITMQ_URL, and exits by itself',
  { timeout: 120_000 },
  async ([name, lines], { expect }) => {
    const { ok, output } = await runMain(name, target.url);
    for (const line of lines) expect(output).toContain(line);
    expect(output).not.toContain('embedded broker');
    expect(ok, output).toBe(true);
  },
);

test('without RABBITMQ_URL, a sample starts the bundled broker', async () => {
  const { ok, output } = await runMain('point-to-point', undefined);
  expect(output).toContain('the embedded broker runs in memory');
  expect(ok, output).toBe(true);
});
