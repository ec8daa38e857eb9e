import { chromium } from 'playwright-core';
import { findBrowser } from '../../../test/browser/support/executable.js';
import type { Bench, Row } from '../../harness/index.js';
import { brokerWith } from '../management/many-queues.js';
import { serveConsole } from './served.js';
import { timeApi } from './timed-api.js';

const QUEUES = 5000;

/** From a new tab until `selector` shows, less the time in which the console was waiting for RabbitMQ. */
function page(name: string, hash: string, selector: string): Row {
  const load = async (bench: Bench): Promise<{ value: number; 'the API': number }> => {
    const broker = await brokerWith(bench, 'rabbitmq', QUEUES);
    const api = await timeApi(bench, broker.managementUrl);
    const url = await serveConsole(bench, { url: broker.url, managementUrl: api.url });
    const browser = await chromium.launch({
      executablePath: findBrowser('CHROMIUM_PATH', ['chromium', 'google-chrome']),
    });
    bench.defer(() => browser.close());
    const context = await browser.newContext();
    const login = await context.newPage();
    await login.goto(`${url}/#/admin`);
    for (const label of ['Username', 'Password']) await login.getByLabel(label).fill('guest');
    await login.keyboard.press('Enter');
    await login.locator('tbody').waitFor();
    await login.close();
    const tab = await context.newPage();
    const [start, waitedBefore] = [performance.now(), api.waited()];
    await tab.goto(`${url}/${hash}`);
    await tab.locator(selector).first().waitFor();
    const waited = api.waited() - waitedBefore;
    return { value: performance.now() - start - waited, 'the API': waited };
  };
  return {
    name: `Opening ${name}`,
    label: 'our time',
    ...{ unit: 'ms', better: 'lower', target: { limit: 1000 } },
    also: { 'the API': { label: "RabbitMQ's time", unit: 'ms', better: 'lower' } },
    sides: { Springhare: load },
  };
}

export const pages: Row[] = [
  page('the overview', '#/', 'tbody a'),
  page('the list of queues', '#/queues', 'tbody a'),
  page('the graph', '#/topology', '.node'),
  page('a trace to every queue', '#/trace?exchange=amq.fanout', '.node'),
  page('the Parked page', '#/parked', '.empty h3'),
];
