import type { Delays } from '../../model/delay/delays.js';
import type { Entry } from '../../model/entry.js';
import { type Api, deleted } from '../http/api.js';
import type { Call } from '../http/call.js';
import { messageJson } from '../views/message.js';
import { idOf, messagePage, pageRange, readsAll, seqOf } from './reading.js';

const PATH = '/api/springhare/delayed/:vhost';

export function delayedRoutes(api: Api): void {
  api.get(PATH, (call) => {
    const { exchange } = call.query;
    const all = readableDelays(call).filter(({ name }) => exchange === undefined || name === exchange);
    const total = all.reduce((sum, { size }) => sum + size, 0);
    const { offset, limit } = pageRange(call);
    const soonest = all
      .flatMap((delays) => first(delays, offset + limit))
      .sort((a, b) => a.entry.deadline - b.entry.deadline);
    const page = messagePage(call, total, soonest, ({ delays, entry }, truncate) => ({
      ...messageJson(delays.messageOf(entry), { truncate }),
      id: idOf(delays, entry),
      due_at: entry.deadline,
      waiting_for: delays.queuesAwaitedBy(entry),
    }));
    return { ...page, now: api.management.model.clock.now() };
  });
  api.post(`${PATH}/:id/deliver`, (call) => withdraw(call, (delays, seq) => delays.deliverNow(seq)));
  api.delete(`${PATH}/:id`, (call) => withdraw(call, (delays, seq) => delays.cancel(seq)));
}

function readableDelays(call: Call): Delays[] {
  const session = call.session();
  return [...session.vhost.delays].filter(({ name }) => readsAll(session, name));
}

function first(delays: Delays, count: number): { delays: Delays; entry: Entry }[] {
  const taken = [];
  for (const entry of delays.entries()) if (taken.push({ delays, entry }) >= count) break;
  return taken;
}

function withdraw(call: Call, act: (delays: Delays, seq: number) => boolean): void {
  const done = readableDelays(call).some((delays) => {
    const seq = seqOf(delays, call.param('id'));
    if (seq === undefined) return false;
    call.session().require('write', 'exchange', delays.name);
    return act(delays, seq);
  });
  deleted(done);
}
