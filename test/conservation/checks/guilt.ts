import { BLAMED } from '../play/ledger.js';
import { isGuilty } from '../situation/messages.js';

const MOST_KILLS = { 1: 6, 2: 10 };
/** A message that was running alone at this many deaths is parked, whatever caused them. */
const STRIKES = 3;

export function onlyTheGuiltyAreParked({ situation, ledger, settled }): void {
  const { instances, options } = situation.listener;
  const mostKills = MOST_KILLS[instances];
  ledger.forbid(BLAMED, `Killed the process more than ${mostKills} times`, ({ kills }) => kills > mostKills);

  const commitsInDoubt = options.transacted && ledger.interruptions + ledger.alarms > 0;
  // A dead letter carries no error, so that is unknown if the process died before it could tell.
  const mayBeForCommit = (account, reason) => /commit/i.test(reason) || (!account.parked && account.handled);
  const isExcused = (account) =>
    account.indefensible || (commitsInDoubt && account.parkings.every((reason) => mayBeForCommit(account, reason)));
  const isWronged = (account) =>
    isGuilty(account) ? settled && account.replayed && !account.handled : account.parkings.length > 0;
  const wronged = ledger.accounts.filter((account) => isWronged(account) && !isExcused(account));
  const allowed = Math.floor(ledger.crashes / STRIKES);
  if (wronged.length > allowed) {
    ledger.fault(BLAMED, `Parked for no fault of its own, where ${ledger.crashes} crashes excuse ${allowed}`, wronged);
  }
}
