import { setImmediate } from 'node:timers/promises';
import { isParkingQueue, replayTarget } from '#conventions';
import type { Entry } from '../../model/entry.js';
import { ReplyError } from '../../model/errors.js';
import type { Message } from '../../model/message.js';
import type { Queue } from '../../model/queue/queue.js';
import type { Channel } from '../../model/session/channel.js';
import { withCopies } from '../../model/session/publish-checks.js';
import type { Api } from '../http/api.js';
import type { Body } from '../http/body.js';
import type { Call } from '../http/call.js';
import { ApiError, badRequest } from '../http/errors.js';
import { browse, readableQueue } from './browser.js';
import { failureOf, replayCopy, resentCopy } from './parked-message.js';
import { idOf, seqOf } from './reading.js';

const PATH = '/api/springhare/parked/:vhost';

const BATCH = 5000;
const BATCH_BYTES = 32 * 2 ** 20;
const MAX_REASONS = 20;

export function parkedRoutes(api: Api): void {
  // Between a copy's publish and the removal of its original, a second replay would send it again.
  const replaying = new Set<Queue>();

  api.get(PATH, (call) =>
    [...call.vhost().queues.values()]
      .filter(({ name }) => isParkingQueue(name))
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .map(({ name, messageCount }) => ({ name, messages: messageCount })),
  );
  api.get(`${PATH}/:queue`, (call) =>
    browse(call, (queue, entry, message) => {
      const failure = failureOf(message, queue.name);
      return {
        id: idOf(queue, entry),
        error: failure.error ?? null,
        stacktrace: failure.stack ?? null,
        undelivered: failure.undelivered,
        original_queue: failure.queue ?? null,
        original_exchange: failure.exchange,
        original_routing_key: failure.routingKey,
      };
    }),
  );
  api.post(`${PATH}/:queue/discard`, async (call) => {
    const body = await call.body();
    const queue = readableQueue(call);
    return { discarded: queue.purge(chosen(queue, body)) };
  });
  api.post(`${PATH}/:queue/replay`, async (call) => {
    const body = await call.body();
    const queue = readableQueue(call);
    if (replaying.has(queue)) throw new ApiError(409, 'conflict', `A replay of ${queue} is under way.`);
    replaying.add(queue);
    return replay(call, queue, body).finally(() => replaying.delete(queue));
  });
}

/** `all` means those that are there now, so that a message which fails and is parked again does not go round. */
function chosen(queue: Queue, { ids, all }: Body): (entry: Entry) => boolean {
  if (Array.isArray(ids)) {
    const wanted = new Set(ids.map((id) => seqOf(queue, String(id))));
    return ({ seq }) => wanted.has(seq);
  }
  if (all !== true) throw badRequest('Give "ids" as a list, or "all": true.');
  let newest = 0;
  for (const { seq } of queue.entries()) newest = Math.max(newest, seq);
  return ({ seq }) => seq <= newest;
}

async function replay(call: Call, queue: Queue, body: Body): Promise<object> {
  const isChosen = chosen(queue, body);
  const channel = call.session().openChannel(1);
  const failed = new Set<Entry>();
  const reasons = new Set<string>();
  let replayed = 0;
  while (!channel.closed) {
    const batch = nextBatch(queue, (entry) => isChosen(entry) && !failed.has(entry));
    if (batch.length === 0) break;
    const sent = new Set<Entry>();
    for (const { entry, message } of batch) {
      const problem = sendBack(channel, message, queue);
      (problem ? failed : sent).add(entry);
      if (problem && reasons.size < MAX_REASONS) reasons.add(problem);
    }
    await call.flushed();
    queue.purge((entry) => sent.has(entry));
    replayed += sent.size;
    await setImmediate();
  }
  return { replayed, failed: failed.size, reasons: [...reasons] };
}

/** Each batch costs a pass over the queue, so a long queue gets long batches. */
function nextBatch(queue: Queue, wanted: (entry: Entry) => boolean): { entry: Entry; message: Message }[] {
  const batch = [];
  const length = Math.max(BATCH, queue.messageCount / 16);
  let bytes = 0;
  for (const entry of queue.entries()) {
    if (!wanted(entry)) continue;
    bytes += entry.bodySize;
    if (batch.push({ entry, message: queue.outgoing(entry) }) >= length || bytes > BATCH_BYTES) break;
  }
  return batch;
}

/** Returns why the message could not be sent, or `undefined` when its queue has it. */
function sendBack(channel: Channel, parked: Message, heldIn: Queue): string | undefined {
  const { session } = channel;
  try {
    const failure = failureOf(parked, heldIn.name);
    if (failure.undelivered) return resend(channel, resentCopy(parked, failure));
    const target = replayTarget(failure, heldIn.name);
    if (target === undefined) return 'a message does not say which queue it failed on';
    if (!session.vhost.queues.has(target)) return `queue '${target}' no longer exists`;
    if (!session.mayPublish()) return whyBlocked(channel);
    const result = channel.publish(replayCopy(parked, failure, target));
    return result === 'routed' ? undefined : `queue '${target}' is full`;
  } catch (error) {
    if (error instanceof ReplyError) return error.reason;
    throw error;
  } finally {
    parked.forgetProperties();
  }
}

/** As `sendBack`, through the message's exchange. It goes to all of its queues or none, so a later replay repeats nothing. */
function resend(channel: Channel, message: Message): string | undefined {
  const { session } = channel;
  const { exchange: name, routingKey, bodySize } = message;
  session.require('write', 'exchange', name);
  const exchange = session.vhost.exchanges.get(name);
  if (!exchange) return `exchange '${name}' no longer exists`;
  const { destinations } = session.vhost.routing.trace(exchange, withCopies(message));
  if (destinations.length === 0) return `no queue is bound to exchange '${name}' for routing key '${routingKey}'`;
  const full = destinations.find((to) => to.kind === 'queue' && (to as Queue).isFullFor(bodySize));
  if (full) return `queue '${full.name}' is full`;
  if (!session.mayPublish()) return whyBlocked(channel);
  return channel.publish(message) === 'routed' ? undefined : `a queue of exchange '${name}' refused the message`;
}

function whyBlocked({ session }: Channel): string {
  return `publishers are blocked: ${[...session.model.alarms.values()].join(', ')}`;
}
