import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { findBrowser } from './executable.js';

/** With no proxy to be had, its own background requests go nowhere. Loopback never goes through a proxy. */
const OFFLINE = {
  'network.proxy.type': 1,
  'network.proxy.http': '127.0.0.1',
  'network.proxy.http_port': 1,
  'network.proxy.ssl': '127.0.0.1',
  'network.proxy.ssl_port': 1,
  'network.proxy.allow_bypass': false,
  'network.proxy.failover_direct': false,
};

/** Opens a page in a stock Firefox until the test ends. Playwright drives only its own build, so this speaks WebDriver BiDi. */
export async function openInFirefox(url: string) {
  const profile = mkdtempSync(join(tmpdir(), 'springhare-firefox-'));
  const preferences = Object.entries(OFFLINE).map(([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});`);
  writeFileSync(join(profile, 'user.js'), preferences.join('\n'));
  const flags = ['--headless', '--no-remote', '--profile', profile, '--remote-debugging-port', '0'];
  const firefox = spawn(findBrowser('FIREFOX_PATH', ['firefox-esr', 'firefox']), flags, {
    env: { ...process.env, HOME: profile },
  });
  const ended = once(firefox, 'exit');
  onTestFinished(async () => {
    firefox.kill();
    await ended;
    rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
  });
  let log = '';
  firefox.stderr.on('data', (chunk) => {
    log += chunk;
  });
  await expect.poll(() => log, { timeout: 60_000 }).toMatch(/listening on ws:\S+\n/);
  const socket = new WebSocket(`${/listening on (ws:\S+)/.exec(log)![1]}/session`).on('error', () => {});
  await once(socket, 'open');

  const errors: string[] = [];
  const waiting = new Map<number, (answer: any) => void>();
  socket.on('message', (data) => {
    const message = JSON.parse(String(data));
    if (message.params?.type === 'javascript' && message.params.level === 'error') errors.push(message.params.text);
    waiting.get(message.id)?.(message);
  });
  async function send(method: string, params: object): Promise<any> {
    const id = waiting.size + 1;
    const answered = new Promise<any>((resolve) => waiting.set(id, resolve));
    socket.send(JSON.stringify({ id, method, params }));
    const { result, message } = await answered;
    if (!result || result.exceptionDetails) throw new Error(message ?? result.exceptionDetails.text);
    return result;
  }

  await send('session.new', { capabilities: {} });
  await send('session.subscribe', { events: ['log.entryAdded'] });
  const { context } = await send('browsingContext.create', { type: 'tab' });
  await send('browsingContext.navigate', { context, url, wait: 'complete' });
  const evaluate = async (expression: string): Promise<any> =>
    (await send('script.evaluate', { expression, target: { context }, awaitPromise: true })).result.value;
  return { errors, evaluate };
}
