import { setTimeout } from 'node:timers/promises';

const POLL_PERIOD = 25;

/** Resolves to false if `timeout` milliseconds pass first. */
export async function waitUntil(
  condition: () => boolean | Promise<boolean>,
  timeout: number = Infinity,
): Promise<boolean> {
  const start = performance.now();
  while (!(await condition())) {
    const waited = performance.now() - start;
    if (waited > timeout) return false;
    await setTimeout(Math.min(POLL_PERIOD + waited / 20, 10 * POLL_PERIOD));
  }
  return true;
}
