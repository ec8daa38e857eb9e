import { setImmediate } from 'node:timers/promises';
import type { Entry } from '../../model/entry.js';
import { BrokerError } from '../../model/errors.js';
import { textOf } from '../../model/fields.js';
import { Message } from '../../model/message.js';
import type { Queue } from '../../model/queue/queue.js';
import type { Channel } from '../../model/session/channel.js';
import type { Api } from '../http/api.js';
import type { Body } from '../http/body.js';
import type { Call } from '../http/call.js';
import { ApiError, badRequest } from '../http/errors.js';
import { browse, readableQueue } from './browser.js';
import { idOf, seqOf } from './reading.js';

const PATH = '/api/springhare/parked/:vhost';
const ERROR = 'x-exception-message';
const STACKTRACE = 'x-exception-stacktrace';
const ORIGINAL_QUEUE = 'x-original-queue';
/** On the default exchange, `CC` would send copies to queues of those names. */
const DROPPED_HEADERS = [ERROR, STACKTRACE, ORIGINAL_QUEUE, 'CC'];

const BATCH = 5000;
const BATCH_BYTES = 32 * 2 ** 20;
const MAX_REASONS = 20;

export function parkedRoutes(api: Api): void {
  // Between a copy's publish and the removal of its original, a second replay would send it again.
  const replaying = new Set<Queue>();

  api.get(PATH, (call) =>
    [...call.vhost().queues.values()]
      .filter(({ name }) => name.endsWith('.parked'))
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .map(({ name, messageCount }) => ({ name, messages: messageCount })),
  );
  api.get(`${PATH}/:queue`, (call) =>
    browse(call, (queue, entry, { headers }) => ({
      id: idOf(queue, entry),
      error: textOf(headers.get(ERROR)) ?? null,
      stacktrace: textOf(headers.get(STACKTRACE)) ?? null,
      original_queue: textOf(headers.get(ORIGINAL_QUEUE)) ?? null,
    })),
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
      const problem = sendBack(channel, message);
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
function sendBack(channel: Channel, parked: Message): string | undefined {
  const { session } = channel;
  const { properties, headers: parkedHeaders } = parked;
  parked.forgetProperties();
  const target = textOf(parkedHeaders.get(ORIGINAL_QUEUE));
  if (target === undefined) return `a message has no ${ORIGINAL_QUEUE} header`;
  if (!session.vhost.queues.has(target)) return `queue '${target}' no longer exists`;
  if (!session.mayPublish()) return `publishers are blocked: ${[...session.model.alarms.values()].join(', ')}`;
  const headers = new Map([...parkedHeaders].filter(([name]) => !DROPPED_HEADERS.includes(name)));
  try {
    const result = channel.publish(Message.of('', target, { ...properties, headers, userId: undefined }, parked.body));
    return result === 'routed' ? undefined : `queue '${target}' is full`;
  } catch (error) {
    if (error instanceof BrokerError) return error.reason;
    throw error;
  }
}
