import { type Browser, type BrowserContext, type BrowserContextOptions, chromium, type Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { findBrowser } from './executable.js';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];
const QUIET_FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

export function launchChromium(): Promise<Browser> {
  return chromium.launch({ executablePath: findBrowser('CHROMIUM_PATH', NAMES), args: QUIET_FLAGS });
}

/**
 * Gives a test file one Chromium, and returns a function that opens a window with storage of its own.
 * Windows close after each test, unless they are `kept`. A test fails if one of them threw an uncaught error.
 */
export function useChromium(): (options?: BrowserContextOptions & { kept?: boolean }) => Promise<Page> {
  let browser: Browser | undefined;
  const contexts: BrowserContext[] = [];
  const errors: Error[] = [];
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterEach(async () => {
    await Promise.all(contexts.splice(0).map((context) => context.close()));
    expect(errors.splice(0)).toEqual([]);
  });
  afterAll(() => browser?.close());
  return async ({ kept, ...options } = {}) => {
    const context = await browser!.newContext(options);
    if (!kept) contexts.push(context);
    context.on('weberror', (event) => errors.push(event.error()));
    return context.newPage();
  };
}
