import { ReplyError } from '../../model/errors.js';
import type { Queue } from '../../model/queue/queue.js';
import type { Channel, Fetched } from '../../model/session/channel.js';
import type { Outcome } from '../../model/session/transaction.js';
import type { Api } from '../http/api.js';
import { LARGE_BODY, requireKeys } from '../http/body.js';
import type { Call } from '../http/call.js';
import { badRequest, unavailable } from '../http/errors.js';
import { ANSWER_LIMIT, messageJson } from '../views/message.js';
import { readMessage, wholeNumberIn } from './message-body.js';

const ACK_MODES = new Map<unknown, Outcome>([
  ['ack_requeue_true', 'requeue'],
  ['ack_requeue_false', 'ack'],
  ['reject_requeue_true', 'requeue'],
  ['reject_requeue_false', 'reject'],
]);

/** What a message's JSON takes beside its content, roughly. */
const ENVELOPE = 256;
/** A frame's own bytes, and those that come before the properties in a content header. */
const HEADER_FRAME_OVERHEAD = 20;

export function messageRoutes(api: Api): void {
  api.post('/api/exchanges/:vhost/:exchange/publish', publish);
  api.post('/api/queues/:vhost/:queue/get', get);
}

async function publish(call: Call): Promise<object> {
  const { name } = call.exchange('exchange_not_found');
  const message = readMessage(name, await call.body(LARGE_BODY));
  const session = call.session();
  const { limits, alarms } = session.model;
  // Properties cannot be split between frames, so no AMQP client could be sent this message.
  if (message.propertyBytes.length + HEADER_FRAME_OVERHEAD > limits.frameMax) {
    throw badRequest(`The properties do not fit in a frame of ${limits.frameMax} bytes.`);
  }
  if (!session.mayPublish()) throw unavailable(`Publishers are blocked: ${[...alarms.values()].join(', ')}.`);
  try {
    const result = session.openChannel(1).publish(message, true);
    if (result === 'rejected') throw badRequest('rejected Unable to publish message. Check queue limits.');
    return { routed: result !== 'unroutable' };
  } catch (error) {
    throw error instanceof ReplyError ? badRequest(`${error.replyCode} ${error.message}`) : error;
  }
}

async function get(call: Call): Promise<object[]> {
  const { name } = call.queue('queue_not_found');
  const body = await call.body();
  requireKeys(body, 'ackmode', 'count', 'encoding');
  const outcome = ACK_MODES.get(body.ackmode);
  if (!outcome) throw badRequest(`Invalid ackmode value. Valid values are: ${[...ACK_MODES.keys()].join(', ')}`);
  if (body.encoding !== 'auto' && body.encoding !== 'base64')
    throw badRequest('Unsupported encoding. Please use auto or base64.');
  const count = wholeNumberIn(body, 'count');
  const truncate = body.truncate === undefined ? Infinity : wholeNumberIn(body, 'truncate');

  const queue = call.session().readableQueue(name);
  const channel = call.session().openChannel(1);
  // A quorum queue would count each return toward its delivery limit, and so in the end drop what was only looked at.
  const onlyLooks = outcome === 'requeue' && queue.type === 'quorum';
  const source = onlyLooks ? peekEach(queue) : fetchEach(channel, queue);
  const messages: object[] = [];
  for (let size = 0; messages.length < count && size < ANSWER_LIMIT; ) {
    const next = source.next();
    if (next.done) break;
    const { message, redelivered, messageCount } = next.value;
    const json = messageJson(message, { truncate, redelivered, base64: body.encoding === 'base64' });
    const properties = Object.keys(json.properties).length > 0 ? json.properties : [];
    messages.push({ ...json, properties, message_count: messageCount });
    size += ENVELOPE + message.contentSize;
  }
  channel.settle(0, true, outcome);
  return messages;
}

type Shown = Omit<Fetched, 'deliveryTag'>;

function* fetchEach(channel: Channel, { name }: Queue): Generator<Shown, void> {
  for (let fetched = channel.get(name, false); fetched; fetched = channel.get(name, false)) yield fetched;
}

/** What `fetchEach` would give, with every message left where it is. */
function* peekEach(queue: Queue): Generator<Shown, void> {
  for (const { entry, messageCount } of queue.peek()) {
    yield { message: queue.outgoing(entry), redelivered: entry.redelivered, messageCount };
  }
}
