import { type ChannelModel, type ConfirmChannel, connect } from 'amqplib';
import type { BrowserContextOptions, Locator, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { useTarget } from '../../support/target.js';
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
 * Gives a test file a bundled broker, an AMQP channel to it, and windows on its console.
 * A test fails if a window asks another origin for anything or breaks the content security policy.
 */
export function useConsole() {
  const openWindow = useChromium();
  const target = useTarget({ managementPort: 0 });
  const offences: string[] = [];
  let connection: ChannelModel;
  const fixture = {
    target,
    channel: undefined as unknown as ConfirmChannel,

    async visit(hash = '', options?: BrowserContextOptions): Promise<Page> {
      const page = await openWindow({ reducedMotion: 'reduce', ...options });
      const { origin } = new URL(target.managementUrl);
      page.context().on('request', (request) => {
        if (new URL(request.url()).origin !== origin) offences.push(request.url());
      });
      page.on('console', (message) => {
        if (message.text().includes('Content Security Policy')) offences.push(message.text());
      });
      await page.goto(`${origin}/${hash}`);
      return page;
    },

    async open(hash = '', options?: BrowserContextOptions): Promise<Page> {
      const page = await fixture.visit(hash, options);
      await logIn(page);
      await page.locator('.console').waitFor();
      return page;
    },

    async depth(queue: string): Promise<number> {
      return (await fixture.channel.checkQueue(queue)).messageCount;
    },

    api(method: string, path: string, body?: unknown): Promise<Response> {
      return fetch(`${new URL(target.managementUrl).origin}/api${path}`, {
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
