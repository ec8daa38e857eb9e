import { notAuthorised, notFound, type Query } from '#broker/management';
import type { StoredRow } from '#database';
import type { Tables } from '../remote/database.js';
import { messageJson, rangeIn } from './message-json.js';
import type { Call, Routes } from './routes.js';

const PATH = '/springhare/database';

function rowJson({ id, connection, exchange, routingKey, message }: StoredRow, query: Query): object {
  return { ...messageJson(message, query), id, connection, exchange, routing_key: routingKey };
}

export function databaseRoutes(routes: Routes, { inspector, outbox }: Tables): void {
  // The tables hold the messages of every vhost, and the broker's permissions say nothing of them.
  const add = (method: string, path: string, handler: (call: Call) => unknown): void =>
    routes.add(method, PATH + path, (call) => {
      if (!call.operator.tags.includes('administrator')) throw notAuthorised('Not administrator user');
      return handler(call);
    });

  add('GET', '/schedules', async ({ query }) => {
    const { items, ...counts } = await inspector.schedules(rangeIn(query), query.id, query.prefix);
    return {
      ...counts,
      items: items.map((row) => ({
        ...rowJson(row, query),
        due_at: row.dueAt,
        version: row.version,
        of_saga: row.ofSaga,
      })),
    };
  });
  add('DELETE', '/schedules', async ({ query: { id = '', version = '' } }) => {
    if (!(await inspector.cancelSchedule(id, version)))
      throw notFound('That schedule is no longer waiting. It may have been sent, cancelled or replaced.');
  });
  add('GET', '/outbox', async ({ query }) => {
    const { items, ...counts } = await inspector.unsent(rangeIn(query), query.id);
    return {
      ...counts,
      items: items.map((row) => ({ ...rowJson(row, query), sent_at: row.sentAt, state: row.state, error: row.error })),
    };
  });
  add('POST', '/outbox/:id/replay', async ({ param }) => {
    if ((await outbox.replayParked([param('id')])) === 0)
      throw notFound('That message is no longer parked. It may have been sent.');
  });
  add('GET', '/sagas', ({ query }) => inspector.sagas(rangeIn(query), query.prefix));
}
