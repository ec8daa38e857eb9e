import { JsonObject, readQueue } from '../../definitions/index.js';
import { CLUSTER_NAME } from '../../identity.js';
import type { Queue } from '../../model/queue/queue.js';
import { type Api, created } from '../http/api.js';
import type { Query, View } from '../http/listing.js';
import type { Statistics } from '../stats/statistics.js';
import { connectionDetails, consumerDetails } from '../views/connections.js';
import { declaredView } from '../views/declared.js';
import { measured, messageStats } from '../views/measured.js';

const PATH = '/api/queues/:vhost/:queue';

export function queueRoutes(api: Api): void {
  const { statistics } = api.management;

  for (const path of ['/api/queues/detailed', '/api/queues/:vhost?']) {
    api.get(path, (call) => call.list(call.queues(), queueView(statistics, call.query)));
  }
  api.get(PATH, (call) =>
    call.show(call.queue(), {
      ...queueView(statistics, call.query),
      consumer_details: ({ consumers }) => consumerDetails(consumers.all),
    }),
  );
  api.put(PATH, async (call) => {
    const definition = readQueue(new JsonObject({ durable: false, ...(await call.body()), name: call.param('queue') }));
    const { topology, vhost } = call.session();
    // As in RabbitMQ, a name with a line break is always new, since the queue is declared without it.
    const isNew = !vhost.queues.has(definition.name);
    topology.declareQueue(definition);
    return created(isNew);
  });
  api.delete(PATH, (call) => {
    const conditions = { ifEmpty: call.query['if-empty'] === 'true', ifUnused: call.query['if-unused'] === 'true' };
    call.session().topology.deleteQueue(call.queue().name, conditions);
  });
  api.delete(`${PATH}/contents`, (call) => void call.session().topology.purgeQueue(call.queue().name));
}

function queueView(statistics: Statistics, query: Query): View<Queue> {
  return {
    ...declaredView,
    type: (queue) => queue.type,
    node: () => CLUSTER_NAME,
    state: () => 'running',
    exclusive: (queue) => queue.owner !== undefined,
    owner_pid_details: ({ owner }) => owner && connectionDetails(owner),
    effective_policy_definition: (queue) => queue.policy?.definition ?? {},
    consumers: ({ consumers }) => consumers.all.size,
    exclusive_consumer_tag: ({
      consumers: {
        all: [first],
      },
    }) => (first?.exclusive ? first.tag : null),
    single_active_consumer_tag: ({ consumers }) =>
      (consumers.singleActive && [...consumers.all].find(({ active }) => active)?.tag) || null,
    ...measured(statistics.queueDepth, query, 'lengths'),
    message_bytes: (queue) => queue.messageBytes + queue.unackedBytes,
    message_bytes_ready: (queue) => queue.messageBytes,
    message_bytes_unacknowledged: (queue) => queue.unackedBytes,
    message_stats: messageStats(statistics.queueFlow, query),
  };
}
