import { onTestFinished } from 'vitest';
import { useChromium } from '../support/chromium.js';

/** Starts a sample for one test. What that gives opens its page, after `prepare` has had its way with the window. */
export function useSample(start) {
  const openWindow = useChromium();
  return async () => {
    let site = await start(0);
    onTestFinished(() => site.close());
    const restart = async () => {
      await site.close();
      site = await start(Number(new URL(site.url).port));
    };
    const open = async (prepare?) => {
      const page = await openWindow();
      await prepare?.(page);
      await page.goto(site.url);
      await page.getByText('Connected', { exact: true }).waitFor();
      return page;
    };
    return Object.assign(open, { restart });
  };
}
