import { expect, test } from 'vitest';
import { SilenceWatch } from '../src/connection/silence-watch.js';

/** The second in which a connection that hears nothing is given up, within two minutes of ticks. */
async function givenUpAt({ nodeAnswers = false, bytesWritten = 0, blocked = false, canPing = true }) {
  let gaveUp = false;
  const watch = new SilenceWatch({
    socket: { bytesRead: 0, bytesWritten },
    ping: () => (canPing ? new Promise(() => {}) : Promise.reject(new Error('No channel'))),
    nodeAnswers: async () => nodeAnswers,
    giveUp: () => {
      gaveUp = true;
    },
  });
  watch.blocked = blocked;
  for (let tick = 0; tick < 480; tick++) {
    watch.tick();
    if (gaveUp) return Math.floor(tick / 4);
    await new Promise(setImmediate);
  }
  return 'never';
}

test.each([
  [{}, 10],
  [{ bytesWritten: 10_000_000 }, 10],
  [{ nodeAnswers: true }, 20],
  [{ nodeAnswers: true, bytesWritten: 40 * 1024 }, 30],
  [{ nodeAnswers: true, bytesWritten: 10_000_000 }, 'never'],
  [{ blocked: true }, 'never'],
  [{ canPing: false }, 'never'],
])('with %o, a silent connection is given up at second %s', async (situation, second) => {
  expect(await givenUpAt(situation)).toBe(second);
});
