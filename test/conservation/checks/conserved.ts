import { LOST } from '../play/ledger.js';

/** In a transaction, a call has done its work only if its sends were committed. */
export function isDone({ situation, census }, account): boolean {
  if (!situation.listener.options.transacted) return account.handled;
  return census.receipts.some(({ id, call }) => id === account.id && account.successes.includes(call));
}

export function nothingIsLost(result): void {
  const { ledger, census } = result;
  const isFound = (account) => isDone(result, account) || census.parked.has(account) || census.waiting.has(account);
  ledger.forbid(LOST, 'Sent, and neither handled, parked nor waiting', (account) => {
    return account.send === 'resolved' && !isFound(account) && !account.indefensible;
  });
}

export function transactionsAreWhole({ ledger, census }): void {
  const callsOf = ({ id }) => census.receipts.filter((receipt) => receipt.id === id).map(({ call }) => call);
  if (census.receipts.length === 0) return;
  ledger.forbid(LOST, 'A call that failed has committed its sends', (account) =>
    callsOf(account).some((call) => !account.successes.includes(call)),
  );
  ledger.forbid(
    LOST,
    'Committed more often than it was delivered',
    (account) => callsOf(account).length > account.deliveries,
  );
}
