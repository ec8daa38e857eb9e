import { STUCK } from '../play/ledger.js';
import { isUnbound, longestDelay } from '../situation/delays.js';
import { holdsMessages, longestHold } from '../situation/flow.js';
import { longestRetryWait } from '../situation/listener.js';
import { anyThat, isGuilty, needAckTimeout } from '../situation/messages.js';

/** By then health must show that nothing moves, though the default ack timeout has yet to end a hanging call. */
const LONGEST_SILENT_STALL = 20 * 60_000;
const HEALTH_CHECK_EVERY = 5 * 60_000;

/** The broker offers a delayed retry that a full queue has refused again after three minutes. */
const longestRefusal = ({ listener, policy, delays }) =>
  (listener.options.retry?.blocking === false || delays) && policy?.definition['max-length'] ? 180_000 : 0;

/** How long nothing may move before the situation counts as stuck. */
export const patienceFor = (situation) =>
  3 * situation.timing.span +
  2 * longestRetryWait(situation) +
  longestRefusal(situation) +
  longestDelay(situation) +
  longestHold(situation) +
  (situation.realTime ? 10_000 : 5000);

/** Only a quorum queue counts returns, and it counts none for an item of a packed batch. */
const mayWaitForEver = ({ queue, messages }, { behaviour, mended }) =>
  behaviour === 'requeues' && !mended && (queue.type === 'classic' || messages.packed);

const isOpen = (situation, account) =>
  account.send === 'resolved' &&
  !isUnbound(situation, account) &&
  !account.handled &&
  !account.parked &&
  !account.indefensible &&
  !(mayWaitForEver(situation, account) && account.calls > 1);

/** Whether the books show nothing left to do. The census has the last word. */
export function isAtRest({ situation, ledger, processes }): boolean {
  const goesRound = ({ ids }) => ids.some((id) => mayWaitForEver(situation, ledger.accounts[id]));
  const isIdle = (process) => process.started && !process.gone && !process.openSends && process.held.every(goesRound);
  return !ledger.accounts.some((account) => isOpen(situation, account)) && processes.every(isIdle);
}

export function everythingSettles({ situation, ledger, census, settled }): void {
  const isEnded = (account) => settled && (account.handled || census.parked.has(account));
  ledger.forbid(STUCK, 'Still on its queue when nothing moved any more', (account) => {
    if (!census.waiting.has(account) || isEnded(account)) return false;
    // A send whose sender died may arrive at any time.
    if (settled && account.send !== 'resolved') return false;
    // Nobody has waited for one that the broker might have dropped.
    if (settled && account.indefensible) return false;
    return !(mayWaitForEver(situation, account) && account.calls > 0);
  });
}

export function watchHealth(world): void {
  const { situation, ledger, stage } = world;
  world.after(HEALTH_CHECK_EVERY, () => {
    const stalled = stage.clock.now() - ledger.lastProgress >= LONGEST_SILENT_STALL;
    const holders = world.alive.filter(({ heldCount }) => heldCount > 0);
    // A call that hangs beside a free slot keeps nothing else from going on.
    const keptWaiting = ledger.accounts.filter(
      (account) =>
        isOpen(situation, account) && !account.inCall && account.due <= stage.clock.now() - LONGEST_SILENT_STALL,
    );
    if (stalled && keptWaiting.length > 0 && holders.length > 0 && !holders.some(({ complaint }) => complaint)) {
      ledger.note('health says that all is well');
      ledger.fault(STUCK, 'Nothing moved for 20 minutes, and health said that all was well', keptWaiting);
    }
    watchHealth(world);
  });
}

export async function checkHealthRecovers(world): Promise<void> {
  const complaints = () => world.alive.flatMap(({ complaint }) => complaint ?? []);
  if (!(await world.until(() => complaints().length === 0, patienceFor(world.situation)))) {
    world.ledger.fault(STUCK, `All was done, and health still said ${complaints().join(', ')}`);
  }
}

export async function checkAlarmIsShown(world): Promise<void> {
  const hidesIt = ({ proxy, complaint }) => !complaint && [...proxy.lines].some(({ blocked }) => blocked);
  if (!(await world.until(() => !world.alive.some(hidesIt), 200))) {
    world.ledger.fault(STUCK, 'An alarm blocked a process, and health said that all was well');
  }
}

/** An alarm may rightly stop a listener that must publish to go on, or whose prefetch is full of failed messages. */
export function mustDrainUnderAlarm({ situation, ledger }): boolean {
  const { listener, messages, timing, delays } = situation;
  if (delays || holdsMessages(situation)) return false;
  const returns = timing.ackTimeout || needAckTimeout(messages) || anyThat(messages, 'kills', 'kills-soon', 'requeues');
  const cameBack = ledger.crashes > 0 || ledger.interruptions > 0 || ledger.accounts.some((it) => it.deliveries > 1);
  return !listener.options.prefetch && !listener.options.transacted && !returns && !cameBack && ledger.restarts === 0;
}

/** A backlog that holds an alarm up must be able to drain, or the alarm would never end. */
export async function checkDrainsUnderAlarm(world): Promise<void> {
  const { ledger, situation } = world;
  const isBehind = (account) => account.send === 'resolved' && !isGuilty(account) && account.calls === 0;
  if (await world.untilStuck(() => !ledger.accounts.some(isBehind), 5000 + 2 * longestRetryWait(situation))) return;
  ledger.forbid(STUCK, 'Not called while an alarm kept other messages from being parked or retried', isBehind);
}
