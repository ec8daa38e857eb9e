import { STUCK } from '../play/ledger.js';
import { isGuilty } from '../situation/messages.js';

const MOST_AHEAD = 320;
const MOST_ASIDE = 10_000;
const MOST_BYTES = 128 * 2 ** 20;

const needsCopy = (account) =>
  account.failures > 0 || (isGuilty(account) && account.calls > 0) || account.mostReturns > 1;

/** Runs at each delivery, on what the wire shows that a process has not acknowledged. */
export function checkHeld({ situation, ledger }, process): void {
  const { prefetch, concurrency = 1, batch, breaker } = situation.listener.options;
  const atWork = concurrency * (batch?.size ?? 1);
  // To find another key, or a message to probe with, it looks further.
  const looksAhead = breaker || (situation.flow.keys && !prefetch);
  const mostCount = (prefetch ?? atWork + MOST_AHEAD) + (looksAhead ? MOST_ASIDE : 0);
  const mostBytes = prefetch ? Number.POSITIVE_INFINITY : MOST_BYTES + atWork * ledger.accounts[0].size;
  if (process.heldCount <= mostCount && process.heldBytes <= mostBytes) return;

  // Messages that an alarm keeps from being parked or renewed must not stop the rest, so they come on top.
  const counted = process.held.filter(
    ({ ids }) => !(ledger.alarms > 0 && ids.some((id) => needsCopy(ledger.accounts[id]))),
  );
  if (counted.length > mostCount) ledger.fault(STUCK, `A process held more than ${mostCount} messages`);
  if (counted.reduce((sum, { bytes }) => sum + bytes, 0) > mostBytes) {
    ledger.fault(STUCK, `A process held more than ${Math.round(mostBytes / 2 ** 20)} MiB`);
  }
}
