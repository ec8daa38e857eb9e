export function firstCallsAreInOrder({ situation, ledger }): void {
  const { instances, options } = situation.listener;
  if (instances > 1 || options.concurrency > 1 || options.retry?.blocking === false || situation.delays) return;
  if (situation.flow.keys || options.breaker) return;
  // A message that has come back twice may be moved to the end of its queue.
  if (ledger.accounts.some(({ deliveries, mostReturns }) => deliveries > 2 || mostReturns > 1)) return;
  const called = ledger.firstCalls.map((id) => ledger.accounts[id]).filter(({ send }) => send === 'resolved');
  const late = called.findIndex(({ id }, index) => index > 0 && id < called[index - 1].id);
  if (late > 0) ledger.fault('order', 'First called out of the order of sending', called.slice(late - 1, late + 1));
}
