import { keyOf } from '../situation/flow.js';

/** Runs at each call. Both limits are for one process. */
export function checkCall({ situation, ledger, stage }, process, accounts): void {
  const { max, per } = situation.listener.options.rateLimit ?? {};
  const now = stage.clock.now();
  process.callTimes.push(now);
  if (max && now - process.callTimes.at(-1 - max) < per)
    ledger.fault('rate', `More than ${max} calls in ${per} ms`, accounts);
  if (process.listener.paused && !process.stopping) ledger.fault('rate', 'Called during a pause', accounts);
  if (!situation.flow.keys) return;
  const keys = accounts.map(({ id }) => keyOf(situation, id));
  // A call that has timed out, or whose message has been taken back, may still run.
  const isHeld = (id) => process.held.some(({ ids }) => ids.includes(id));
  const counts = ({ id, hasHung, deliveries }) =>
    keys.includes(keyOf(situation, id)) && !hasHung && deliveries === 1 && isHeld(id);
  const beside = ledger.accounts.filter((account) => account.inCall && counts(account));
  if (beside.length > 0) ledger.fault('order', 'Two calls at once for one key', [...beside, ...accounts]);
}

export function keysAreInOrder({ situation, ledger }): void {
  const { flow, listener, delays, messages, queue } = situation;
  if (!flow.keys || listener.instances > 1 || delays) return;
  // Only the process that has moved a message to the end of its queue knows its place, and only if copies can be made.
  const isMoved = ledger.accounts.some(({ mostReturns }) => mostReturns > 1);
  const deaths = ledger.crashes + ledger.restarts + ledger.accounts.filter(({ kills }) => kills > 0).length;
  const isFull = situation.policy?.definition['max-length'];
  if (queue.type === 'quorum' && isMoved && (deaths + ledger.alarms > 0 || messages.packed || isFull)) return;
  const latest = new Map();
  for (const account of ledger.firstSuccesses.map((id) => ledger.accounts[id])) {
    if (account.send !== 'resolved' || account.parkings.length > 0) continue;
    const before = latest.get(keyOf(situation, account.id));
    if (before?.id > account.id) ledger.fault('order', 'Handled out of the order of its key', [before, account]);
    latest.set(keyOf(situation, account.id), account);
  }
}
