import { COPY_HEADER } from '#conventions';
import type { Message } from '../../model/message.js';
import type { Api } from '../http/api.js';
import type { Call } from '../http/call.js';
import { found } from '../http/errors.js';
import { messageJson } from '../views/message.js';
import { delayedExchangesOf } from './delayed-exchanges.js';
import type { Pending, WaitingRoom } from './pending.js';
import { messagePage, pageRange } from './reading.js';
import { waitingQueuesOf } from './waiting-queues.js';

const PATH = '/api/springhare/delayed/:vhost';
const GONE = 'The message is no longer waiting. It may have been delivered and handled.';

export function delayedRoutes(api: Api): void {
  api.get(PATH, async (call) => {
    const { exchange, id } = call.query;
    const { offset, limit } = pageRange(call);
    const rooms = await roomsOf(call);
    const parts = id === undefined ? rooms.map((room) => room.soonest(offset + limit, exchange)) : [];
    const items = id === undefined ? parts.flatMap(({ first }) => first) : rooms.flatMap((room) => room.find(id) ?? []);
    const total = id === undefined ? parts.reduce((sum, part) => sum + part.total, 0) : items.length;
    items.sort((a, b) => a.dueAt - b.dueAt);
    const page = messagePage(call, total, items, (pending, truncate) => {
      const message = pending.message();
      const more = {
        id: pending.id(),
        due_at: pending.dueAt,
        waiting_for: pending.waitingFor(),
        retry: isRetry(message),
      };
      return { ...messageJson(message, { truncate }), ...more };
    });
    return { ...page, now: api.management.model.clock.now() };
  });
  api.post(`${PATH}/:id/deliver`, async (call) => named(call, await roomsOf(call)).deliver());
  api.delete(`${PATH}/:id`, async (call) => named(call, await roomsOf(call)).cancel());
}

async function roomsOf(call: Call): Promise<WaitingRoom[]> {
  const queues = await waitingQueuesOf(call.session());
  return [...delayedExchangesOf(call.session()), ...queues];
}

function named(call: Call, rooms: WaitingRoom[]): Pending {
  const pending = found(rooms.flatMap((room) => room.find(call.param('id')) ?? [])[0], GONE);
  pending.requireWrite();
  return pending;
}

/** A retry is a copy that is delayed to its queue by name. */
function isRetry(message: Message): boolean {
  return message.exchange === '' && message.header(COPY_HEADER) !== undefined;
}
