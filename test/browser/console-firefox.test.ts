import { firefox } from 'playwright-core';
import { Broker } from 'springhare/broker';
import { expect, onTestFinished, test } from 'vitest';
import { button, complete, logIn, textOf, textsOf } from './support/console.js';
import { findBrowser } from './support/executable.js';

test('logs in, declares, publishes, tails, replays and draws in Firefox', async () => {
  await using broker = await Broker.start({ port: 0, managementPort: 0 });
  // This channel drives a stock Firefox, through WebDriver BiDi.
  const browser = await firefox.launch({
    channel: 'moz-firefox',
    executablePath: findBrowser('FIREFOX_PATH', ['firefox-esr', 'firefox']),
  });
  onTestFinished(() => browser.close());
  // A stock Firefox cannot emulate these.
  const page = await browser.newPage({ colorScheme: null, reducedMotion: null, forcedColors: null, contrast: null });
  const errors: Error[] = [];
  page.on('pageerror', (error) => errors.push(error));
  const go = (hash: string) => page.evaluate(`location.hash = '${hash}'`);

  await page.goto(broker.managementUrl!);
  await logIn(page);
  await page.locator('canvas').first().waitFor();
  for (const name of ['jobs', 'jobs.parked']) {
    await go('#/queues');
    await button(page, 'New queue').click();
    await complete(page, 'Declare', { Name: name });
    await textOf(page.locator('h1')).toBe(name);
  }
  await go('#/exchanges/%2F/amq.default?tab=tail');
  await page.getByText('Listening').waitFor();
  await button(page, 'Publish').click();
  await complete(page, 'Publish', { 'Routing key': 'jobs.parked', Body: '{"id":9007199254740993}' });
  await textsOf(page.locator('.preview')).toEqual(['{"id":9007199254740993}']);
  await go('#/parked');
  await button(page, 'Replay all').click();
  await complete(page, 'Replay');
  await go('#/topology');
  await textsOf(page.locator('.node :is(strong, b)')).toEqual(['jobs', '1', 'jobs.parked', '0']);
  expect(errors).toEqual([]);
});
