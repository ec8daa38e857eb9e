import { type ChannelModel, type ConfirmChannel, connect } from 'amqplib';
import type { BrowserContextOptions, Locator, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { type Target, useTarget } from '../../support/target.js';
import { useChromium } from './chromium.js';

export async function logIn(page: Page, name = 'guest', password = 'guest'): Promise<void> {
  await page.getByLabel('Username').fill(name);
  await page.getByLabel('Password').fill(password);
  await page.keyboard.press('Enter');
}

export function button(scope: Page | Locator, name: string): Locator {
  return scope.getByRole('button', { name, exact: true });
}

/** Fills the open dialog's inputs by label, and presses one of its buttons. */
export async function answer(page: Page, verb: string, inputs: Record<string, string> = {}): Promise<void> {
  const dialog = page.getByRole('dialog');
  for (const [label, value] of Object.entries(inputs)) await dialog.getByLabel(label, { exact: true }).fill(value);
  await button(dialog, verb).click();
}

/** As `answer`, and waits for the dialog to close, which it does when the broker has agreed. */
export async function complete(page: Page, verb: string, inputs?: Record<string, string>): Promise<void> {
  await answer(page, verb, inputs);
  await page.getByRole('dialog').waitFor({ state: 'detached' });
}

export function textsOf(locator: Locator) {
  return expect.poll(() => locator.allTextContents(), { interval: 50 });
}

export function textOf(locator: Locator) {
  return expect.poll(async () => (await locator.allTextContents()).join('\n'), { interval: 50 });
}

/**
 * Gives a test file a broker, by default a bundled one, an AMQP channel to it, and windows on its console.
 * A test fails if a window asks another origin for anything or breaks the content security policy.
 */
export function useConsole(target: Target = useTarget({ managementPort: 0 })) {
  const openWindow = useChromium();
  const pageUrl = () => (target as Target & { consoleUrl?: string }).consoleUrl ?? target.managementUrl;
  const offences: string[] = [];
  let connection: ChannelModel;
  let shared: Page | undefined;
  let visits = 0;

  async function newWindow(options?: Parameters<typeof openWindow>[0]): Promise<Page> {
    const page = await openWindow({ reducedMotion: 'reduce', ...options });
    page.context().on('request', (request) => {
      if (new URL(request.url()).origin !== pageUrl()) offences.push(request.url());
    });
    page.on('console', (message) => {
      if (message.text().includes('Content Security Policy')) offences.push(message.text());
    });
    return page;
  }

  const fixture = {
    target,
    channel: undefined as unknown as ConfirmChannel,

    /** The login page, in a window of its own. */
    async visit(hash = '', options?: BrowserContextOptions): Promise<Page> {
      const page = await newWindow(options);
      await page.goto(`${pageUrl()}/${hash}`);
      return page;
    },

    /** A freshly loaded page, logged in. A window costs more than most tests, so those with no options share one. */
    async open(hash = '', options?: BrowserContextOptions): Promise<Page> {
      const isNew = options !== undefined || shared === undefined;
      if (!options) shared ??= await newWindow({ kept: true });
      const page = options ? await newWindow(options) : shared!;
      // With only another hash, the browser would keep the page as the last test left it.
      await page.goto(`${pageUrl()}/?visit=${visits++}${hash}`);
      if (isNew) await logIn(page);
      await page.locator('.console').waitFor();
      return page;
    },

    async depth(queue: string): Promise<number> {
      return (await fixture.channel.checkQueue(queue)).messageCount;
    },

    /** The messages are taken from the queue. */
    async bodies(queue: string): Promise<string[]> {
      const next = await fixture.channel.get(queue, { noAck: true });
      return next ? [next.content.toString(), ...(await fixture.bodies(queue))] : [];
    },

    async fill(queue: string, bodies: string[], options = {}): Promise<void> {
      for (const body of bodies) fixture.channel.sendToQueue(queue, Buffer.from(body), options);
      await fixture.channel.waitForConfirms();
    },

    /** A window of a new user, whose password is `secret`. */
    async openAs(name: string, tags: string, hash = ''): Promise<Page> {
      await fixture.api('PUT', `/users/${name}`, { password: 'secret', tags });
      await fixture.api('PUT', `/permissions/%2F/${name}`, { configure: '.*', write: '.*', read: '.*' });
      const page = await fixture.visit(hash);
      await logIn(page, name, 'secret');
      await page.locator('.console').waitFor();
      return page;
    },

    read: async (path: string): Promise<any> => (await fixture.api('GET', path)).json(),

    api(method: string, path: string, body?: unknown): Promise<Response> {
      return fetch(`${target.managementUrl}/api${path}`, {
        method,
        headers: { authorization: `Basic ${btoa('guest:guest')}`, 'content-type': 'application/json' },
        body: JSON.stringify(body),
      });
    },
  };
  beforeAll(async () => {
    connection = await connect(target.url);
    fixture.channel = await connection.createConfirmChannel();
  });
  afterEach(() => expect(offences.splice(0)).toEqual([]));
  afterAll(() => connection?.close());
  return fixture;
}
