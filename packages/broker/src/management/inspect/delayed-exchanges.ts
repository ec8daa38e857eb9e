import type { Delays } from '../../model/delay/delays.js';
import type { Entry } from '../../model/entry.js';
import type { Session } from '../../model/session/session.js';
import type { Pending, WaitingRoom } from './pending.js';
import { idOf, readsAll, seqOf } from './reading.js';

export function delayedExchangesOf(session: Session): WaitingRoom[] {
  return [...session.vhost.delays]
    .filter(({ name }) => readsAll(session, name))
    .map((delays) => roomOf(delays, session));
}

function roomOf(delays: Delays, session: Session): WaitingRoom {
  const pending = (entry: Entry): Pending => ({
    dueAt: entry.deadline,
    id: () => idOf(delays, entry),
    message: () => delays.messageOf(entry),
    waitingFor: () => delays.queuesAwaitedBy(entry),
    requireWrite: () => session.require('write', 'exchange', delays.name),
    deliver: () => void delays.deliverNow(entry.seq),
    cancel: () => void delays.cancel(entry.seq),
  });
  return {
    soonest(count: number, exchange: string = delays.name): { total: number; first: Pending[] } {
      const first: Pending[] = [];
      if (exchange !== delays.name) return { total: 0, first };
      for (const entry of delays.entries()) if (first.push(pending(entry)) >= count) break;
      return { total: delays.size, first };
    },
    find(id: string): Pending | undefined {
      const seq = seqOf(delays, id);
      const entry = seq === undefined ? undefined : delays.find(seq);
      return entry && pending(entry);
    },
  };
}
