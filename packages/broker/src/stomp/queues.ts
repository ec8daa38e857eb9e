import { createHash } from 'node:crypto';
import { EMPTY_TABLE, type Field, type FieldTable, textField } from '../model/fields.js';
import type { Queue } from '../model/queue/queue.js';
import { generatedName } from '../model/session/names.js';
import type { Session } from '../model/session/session.js';
import type { Destination } from './destination.js';
import type { Frame } from './frame.js';
import { booleanHeader, longHeader, shortText } from './headers.js';

const TEXT_ARGUMENTS = ['x-dead-letter-exchange', 'x-dead-letter-routing-key', 'x-queue-type'];
const INTEGER_ARGUMENTS = ['x-expires', 'x-max-length', 'x-max-length-bytes', 'x-max-priority', 'x-message-ttl'];
const SUBSCRIPTION_QUEUE = 'stomp-subscription';

/** Declares the queues behind one connection's destinations, from the headers of the frame that first uses each. */
export class Queues {
  /** By queue and not by name, so that one which was deleted is declared again instead of losing messages. */
  private readonly declared = new WeakSet<Queue>();

  constructor(private readonly session: Session) {}

  /** Makes sure that a `/queue` destination exists. */
  prepare({ kind, routingKey: name }: Destination, frame: Frame): void {
    if (kind !== 'queue') return;
    const { queues } = this.session.vhost;
    const existing = queues.get(name);
    if (existing && this.declared.has(existing)) return;
    // On a SEND, `persistent` is about the message. RabbitMQ also makes the queue exclusive, which loses the message.
    const durable = (frame.command === 'SEND' ? booleanHeader(frame, 'durable') : durableHeader(frame)) ?? true;
    const queue = queues.get(this.declare(name, frame, { durable, exclusive: !durable, autoDelete: !durable }));
    if (queue) this.declared.add(queue);
  }

  /** Calls `consume` with the queue that a subscription reads, declared and bound if need be. */
  subscribe(destination: Destination, frame: Frame, consume: (queue: string) => void): void {
    const { kind, exchange: source, routingKey } = destination;
    if (kind === 'queue' || kind === 'existing-queue') {
      this.prepare(destination, frame);
      consume(routingKey);
      return;
    }
    const { topology, vhost } = this.session;
    const queuesBefore = vhost.queues.size;
    const defaults = { durable: durableHeader(frame) ?? false, exclusive: kind === 'exchange', autoDelete: true };
    const queue = this.declare(subscriptionQueueName(destination, frame), frame, defaults);
    try {
      topology.bind({ source, destination: queue, destinationType: 'queue', routingKey, arguments: EMPTY_TABLE });
      consume(queue);
    } catch (error) {
      // Only a queue that was made just now: an older one may hold messages.
      if (vhost.queues.size > queuesBefore) topology.deleteQueue(queue);
      throw error;
    }
  }

  /** An UNSUBSCRIBE that says it is durable ends a durable subscription to a topic for good. */
  unsubscribe(destination: Destination, frame: Frame): void {
    if (destination.kind === 'topic' && durableHeader(frame))
      this.session.topology.deleteQueue(subscriptionQueueName(destination, frame));
  }

  declareReplyQueue(): string {
    const definition = { name: '', durable: false, autoDelete: true, arguments: EMPTY_TABLE };
    return this.session.topology.declareQueue(definition, { exclusive: true }).name;
  }

  private declare(name: string, frame: Frame, flags: Record<'durable' | 'exclusive' | 'autoDelete', boolean>): string {
    const autoDelete = booleanHeader(frame, 'auto-delete') ?? flags.autoDelete;
    const exclusive = booleanHeader(frame, 'exclusive') ?? flags.exclusive;
    const definition = { name, durable: flags.durable, autoDelete, arguments: queueArguments(frame) };
    return this.session.topology.declareQueue(definition, { exclusive }).name;
  }
}

export function durableHeader(frame: Frame): boolean | undefined {
  return booleanHeader(frame, 'durable') ?? booleanHeader(frame, 'persistent');
}

function queueArguments(frame: Frame): FieldTable {
  const table = new Map<string, Field>();
  for (const [name, text] of frame.headers) {
    if (TEXT_ARGUMENTS.includes(name)) table.set(name, textField(text.trim()));
    else if (INTEGER_ARGUMENTS.includes(name))
      table.set(name, { type: 'long', value: longHeader(frame, name, -(2n ** 63n), 2n ** 63n - 1n) ?? 0n });
  }
  return table;
}

/**
 * A durable subscription finds its queue again by this name, so it must never change. It is RabbitMQ's, which lets
 * subscriptions move with exported definitions: the MD5 of `{RoutingKey, Id}` in Erlang's external term format.
 */
function subscriptionQueueName({ routingKey }: Destination, frame: Frame): string {
  const chosen = shortText(frame.headers.get('x-queue-name'), "'x-queue-name'");
  if (chosen !== undefined) return chosen;
  if (!durableHeader(frame)) return generatedName(SUBSCRIPTION_QUEUE);
  const hash = createHash('md5').update(Buffer.of(131, 104, 2));
  for (const text of [routingKey, frame.headers.get('id') ?? '']) {
    const length = Buffer.byteLength(text);
    hash.update(length === 0 ? Buffer.of(106) : Buffer.of(107, length >> 8, length)).update(text);
  }
  return `${SUBSCRIPTION_QUEUE}-${hash.digest('base64url')}`;
}
