import { expect, test } from 'vitest';
import { SilenceWatch } from '../src/connection/silence-watch.js';

/** The second in which a connection that hears nothing is given up, within two minutes of ticks. */
async function givenUpAt({
  probe = 'silent' as any,
  queued = 0,
  drainsFor = 0,
  bytesWritten = 0,
  blocked = false,
  canPing = true,
}) {
  let gaveUp = false;
  let tick = 0;
  const watch = new SilenceWatch({
    socket: { bytesRead: 0, bytesWritten },
    ping: () => (canPing ? new Promise(() => {}) : Promise.reject(new Error('No channel'))),
    writeQueue: () => queued - Math.min(tick, 4 * drainsFor),
    probe: async () => probe,
    giveUp: () => {
      gaveUp = true;
    },
  });
  watch.blocked = blocked;
  for (; tick < 480; tick++) {
    watch.tick();
    if (gaveUp) return Math.floor(tick / 4);
    await new Promise(setImmediate);
  }
  return 'never';
}

test.each([
  [{}, 10],
  [{ bytesWritten: 10_000_000 }, 10],
  [{ probe: 'answered' }, 20],
  [{ probe: 'answered', bytesWritten: 40 * 1024 }, 30],
  [{ probe: 'answered', bytesWritten: 10_000_000 }, 'never'],
  [{ probe: 'refused' }, 10],
  [{ probe: 'refused', bytesWritten: 40 * 1024 }, 20],
  [{ queued: 1000 }, 10],
  [{ queued: 1000, drainsFor: 30 }, 40],
  [{ blocked: true }, 'never'],
  [{ canPing: false }, 'never'],
])('with %o, a silent connection is given up at second %s', async (situation, second) => {
  expect(await givenUpAt(situation)).toBe(second);
});
