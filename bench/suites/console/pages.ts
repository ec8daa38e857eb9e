import { chromium } from 'playwright-core';
import { findBrowser } from '../../../test/browser/support/executable.js';
import type { Bench, Row } from '../../harness/index.js';
import { call } from '../management/call.js';
import { brokerWith } from '../management/many-queues.js';
import { serveConsole } from './served.js';

const QUEUES = 5000;

async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** From a new tab until `selector` shows, less the time that RabbitMQ takes over `asked` when it is asked directly. */
function page(name: string, hash: string, selector: string, asked: string[]): Row {
  const load = async (bench: Bench): Promise<{ value: number; 'the API': number }> => {
    const broker = await brokerWith(bench, 'rabbitmq', QUEUES);
    const url = await serveConsole(bench, broker);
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
    const api = await timed(() => Promise.all(asked.map((path) => call(broker.managementUrl, 'GET', path))));
    const tab = await context.newPage();
    const whole = await timed(() =>
      tab.goto(`${url}/${hash}`).then(() => tab.waitForFunction(`document.querySelector('${selector}')`)),
    );
    return { value: whole - api, 'the API': api };
  };
  return {
    name: `${name}, on RabbitMQ with 5,000 queues, beyond the API`,
    ...{ unit: 'ms', better: 'lower', target: { limit: 1000 } },
    also: { 'the API': { unit: 'ms', better: 'lower' } },
    sides: { Springhare: load },
  };
}

const A_PAGE = ['/queues/%2F?page=1&page_size=50&sort=name'];
const OUTLINE = ['/queues/%2F?columns=name,messages_ready,arguments', '/bindings/%2F?columns=source,destination'];

export const pages: Row[] = [
  page('Overview', '#/', 'tbody a', A_PAGE),
  page('Queues', '#/queues', 'tbody a', A_PAGE),
  page('The graph', '#/topology', '.node', OUTLINE),
  page('A trace to every queue', '#/trace?exchange=amq.fanout', '.node', OUTLINE),
  page('Parked', '#/parked', '.empty h3', OUTLINE),
];
