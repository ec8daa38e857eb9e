/** A TTL policy cuts each wait short, and only an application that delivers the delays can make up for that. */
function mayBeEarly({ situation: { delays, queue }, ledger }): boolean {
  const gaps = ledger.crashes + ledger.interruptions + ledger.restarts + ledger.alarms;
  const wasAlwaysThere = gaps === 0 && !delays.absence && !queue.foreign && !ledger.accounts.some(({ kills }) => kills);
  return delays.operator === 'a short TTL' && !wasAlwaysThere;
}

export function checkNotEarly(world, account): void {
  if (!world.situation.delays || world.stage.clock.now() >= account.due || mayBeEarly(world)) return;
  world.ledger.fault('time', 'Handled before its delay had ended', [account]);
}
