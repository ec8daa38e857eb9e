import { type TestAPI, test } from 'vitest';
import type { RabbitTestOptions } from './options.js';
import { RabbitTest } from './rabbit-test.js';

type Options = RabbitTestOptions | (() => RabbitTestOptions | Promise<RabbitTestOptions>);
type Fixture = (context: object, use: (rabbit: RabbitTest) => Promise<void>) => Promise<void>;

/** A fixture for your own `test.extend`. A function is called for each test, which gives each its own stubs. */
export function rabbitFixture(options: Options): Fixture {
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's dependencies from this pattern
  return async ({}: object, use: (rabbit: RabbitTest) => Promise<void>): Promise<void> => {
    const rabbit = await RabbitTest.start(typeof options === 'function' ? await options() : options);
    try {
      await use(rabbit);
    } finally {
      await rabbit.close();
    }
  };
}

/**
 * Vitest's `test`, with a fresh `RabbitTest` for each test as the fixture `rabbit`.
 *
 * @example
 * const test = rabbitTest({ components });
 * test('closes an unpaid order', async ({ rabbit }) => { await rabbit.clock.advance(30 * 60_000); });
 */
export function rabbitTest(options: Options): TestAPI<{ rabbit: RabbitTest }> {
  return test.extend<{ rabbit: RabbitTest }>({ rabbit: rabbitFixture(options) });
}
