import { NO_REPLAY_TARGET, replayTarget } from '#conventions';
import { ReplyError } from '../../model/errors.js';
import type { Message } from '../../model/message.js';
import type { Queue } from '../../model/queue/queue.js';
import type { Channel } from '../../model/session/channel.js';
import { withCopies } from '../../model/session/publish-checks.js';
import { failureOf, replayCopy, resentCopy } from './parked-message.js';

/** Returns why the message could not be sent, or `undefined` when its queue has it. */
export function sendBack(channel: Channel, parked: Message, heldIn: Queue): string | undefined {
  const { session } = channel;
  try {
    const failure = failureOf(parked, heldIn.name);
    if (failure.undelivered) return resend(channel, resentCopy(parked, failure));
    const target = replayTarget(failure, heldIn.name);
    if (target === undefined) return NO_REPLAY_TARGET;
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
