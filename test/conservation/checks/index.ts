import { nothingIsLost, transactionsAreWhole } from './conserved.js';
import { keysAreInOrder } from './flow.js';
import { onlyTheGuiltyAreParked } from './guilt.js';
import { everythingSettles } from './moving.js';
import { firstCallsAreInOrder } from './order.js';

/** Each gets `{ situation, ledger, census, settled }` at the end, and enters its faults in the ledger. */
export const CHECKS = [
  nothingIsLost,
  transactionsAreWhole,
  onlyTheGuiltyAreParked,
  everythingSettles,
  firstCallsAreInOrder,
  keysAreInOrder,
];
