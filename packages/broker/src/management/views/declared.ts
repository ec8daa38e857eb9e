import type { Exchange } from '../../model/exchange.js';
import { jsonTable } from '../../model/fields.js';
import type { Queue } from '../../model/queue/queue.js';
import type { View } from '../http/listing.js';

/** What queues and exchanges have in common. */
export const declaredView: View<Queue | Exchange> = {
  name: ({ name }) => name,
  vhost: ({ vhost }) => vhost.name,
  durable: ({ durable }) => durable,
  auto_delete: ({ definition }) => definition.autoDelete,
  arguments: ({ definition }) => jsonTable(definition.arguments),
  policy: ({ policy }) => policy?.name,
};
