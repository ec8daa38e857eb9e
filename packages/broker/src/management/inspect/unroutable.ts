import { Message } from '../../model/message.js';
import type { Api } from '../http/api.js';
import { messageJson } from '../views/message.js';
import { messagePage, readsAll } from './reading.js';
import { KEPT_BODY } from './unroutable-log.js';

const PATH = '/api/springhare/unroutable/:vhost';

export function unroutableRoutes(api: Api): void {
  const { unroutable } = api.management;

  api.get(PATH, (call) => {
    const session = call.session();
    const entries = unroutable.newestFirst(session.vhost).filter(({ exchange }) => readsAll(session, exchange));
    return messagePage(call, entries.length, entries, (entry, truncate) => ({
      ...messageJson(Message.of(entry.exchange, entry.routingKey, entry.properties, entry.body), {
        truncate: Math.min(truncate, KEPT_BODY),
      }),
      payload_bytes: entry.bodySize,
      at: entry.at,
      origin: entry.origin,
    }));
  });
  api.addUnsaved('DELETE', PATH, (call) =>
    unroutable.forget(call.vhost(), ({ exchange }) => readsAll(call.session(), exchange)),
  );
}
