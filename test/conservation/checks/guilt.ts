import { BLAMED } from '../play/ledger.js';
import { isGuilty } from '../situation/messages.js';

const MOST_KILLS = { 1: 6, 2: 10 };
/** A message that was running alone at this many deaths is parked, whatever caused them. */
const STRIKES = 3;

export function onlyTheGuiltyAreParked({ situation, ledger, settled }): void {
  const { instances, options } = situation.listener;
  const mostKills = MOST_KILLS[instances];
  // A crash as its delay ends leaves a twin, which is a suspect only after two deaths of its own.
  const twinsOf = ({ id, publishes }) => (situation.delays?.of[id] ? Math.max(publishes - 1, 0) : 0);
  ledger.forbid(
    BLAMED,
    `Killed the process more than ${mostKills} times`,
    (account) => account.kills > mostKills + 2 * twinsOf(account),
  );

  const commitsInDoubt = options.transacted && ledger.interruptions + ledger.alarms > 0;
  // A dead letter carries no error, so that is unknown if the process died before it could tell.
  const mayBeForCommit = (account, reason) => /commit/i.test(reason) || (!account.parked && account.handled);
  // It failed while others succeeded, and then again in an outage that no other message had shown yet.
  const isTakenForBad = (account) => situation.flow.outage && account.wasInDoubt;
  const isExcused = (account) =>
    account.indefensible ||
    isTakenForBad(account) ||
    (commitsInDoubt && account.parkings.every((reason) => mayBeForCommit(account, reason)));
  const isWronged = (account) =>
    isGuilty(account) ? settled && account.replayed && !account.handled : account.parkings.length > 0;
  const wronged = ledger.accounts.filter((account) => isWronged(account) && !isExcused(account));
  const allowed = Math.floor(ledger.crashes / STRIKES);
  if (wronged.length > allowed) {
    ledger.fault(BLAMED, `Parked for no fault of its own, where ${ledger.crashes} crashes excuse ${allowed}`, wronged);
  }
}
