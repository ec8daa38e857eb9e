import type { BindingDefinition, ExchangeDefinition, QueueDefinition } from '../definitions.js';
import { describeResource, preconditionFailed, ReplyError } from '../errors.js';
import type { Binding, Exchange } from '../exchange.js';
import type { FieldTable } from '../fields.js';
import { queueTypeOf, withQueueType } from '../queue/arguments.js';
import type { Queue } from '../queue/queue.js';
import { REPLY_TO } from '../routing.js';
import type { Vhost } from '../vhost.js';
import { checkNameArguments, generatedName, withoutLineBreaks } from './names.js';
import type { Session } from './session.js';

export interface QueueStatus {
  readonly name: string;
  readonly messageCount: number;
  readonly consumerCount: number;
}

/** Declaring, binding and deleting as one user, with RabbitMQ's checks in RabbitMQ's order. */
export class Topology {
  private readonly vhost: Vhost;

  constructor(private readonly session: Session) {
    this.vhost = session.vhost;
  }

  declareExchange(definition: ExchangeDefinition): Exchange {
    this.vhost.exchangeType(definition.type);
    const name = notDefault(definition.name);
    this.session.require('configure', 'exchange', name);
    if (!this.vhost.exchanges.has(name)) {
      assertNotReserved('exchange', name);
      this.checkOutlet('exchange', name, definition.arguments, 'alternate-exchange');
    }
    return this.vhost.declareExchange({ ...definition, name });
  }

  /** A passive declare. */
  checkExchange(name: string): Exchange {
    return this.vhost.exchange(notDefault(name));
  }

  /** Does nothing if there is no such exchange. */
  deleteExchange(asked: string, { ifUnused = false } = {}): void {
    const name = notDefault(asked);
    if (name.startsWith('amq.')) {
      const resource = describeResource('exchange', name, this.vhost.name);
      throw new ReplyError('ACCESS_REFUSED', `deletion of system ${resource} not allowed`);
    }
    this.session.require('configure', 'exchange', name);
    const exchange = this.vhost.exchanges.get(name);
    if (!exchange) return;
    if (ifUnused && exchange.bindings.size > 0) throw preconditionFailed(`${exchange} in use`);
    this.vhost.deleteExchange(exchange);
  }

  /** The broker names the queue if `name` is empty. */
  declareQueue(definition: QueueDefinition, { exclusive = false } = {}): QueueStatus {
    if (definition.name.startsWith(REPLY_TO)) return this.checkQueue(definition.name);
    const asked = withoutLineBreaks(definition.name);
    assertNotReserved('queue', asked);
    const typed = withQueueType(definition, exclusive, this.vhost.definition.defaultQueueType);
    if (asked === '' && queueTypeOf(typed.arguments) === 'quorum') {
      throw preconditionFailed('Cannot declare a server-named queue for type rabbit_quorum_queue');
    }
    const name = asked || generatedName('amq.gen');
    this.session.require('configure', 'queue', name);
    if (!this.vhost.queues.has(name)) this.checkOutlet('queue', name, typed.arguments, 'x-dead-letter-exchange');
    return statusOf(this.vhost.declareQueue({ ...typed, name }, exclusive ? this.session : undefined));
  }

  /** A passive declare. */
  checkQueue(asked: string): QueueStatus {
    const name = withoutLineBreaks(asked);
    if (name === REPLY_TO || this.vhost.replyConsumers.has(name)) return { name, messageCount: 0, consumerCount: 1 };
    const queue = this.session.unlocked(this.vhost.queue(name));
    queue.redeclared();
    return statusOf(queue);
  }

  /** Returns how many messages were ready in it: 0 if there is no such queue. */
  deleteQueue(asked: string, { ifUnused = false, ifEmpty = false } = {}): number {
    const name = withoutLineBreaks(asked);
    this.session.require('configure', 'queue', name);
    const queue = this.vhost.queues.get(name);
    if (!queue) return 0;
    this.session.unlocked(queue);
    if (queue.type === 'quorum' && (ifUnused || ifEmpty)) {
      const operations = `queue.delete operations with ${ifUnused ? 'if-unused' : 'if-empty'} flag set`;
      throw new ReplyError(
        'NOT_IMPLEMENTED',
        `cannot delete ${queue}. ${operations} are not supported by quorum queues`,
      );
    }
    if (ifEmpty && queue.messageCount > 0) throw preconditionFailed(`${queue} not empty`);
    if (ifUnused && queue.consumers.all.size > 0) throw preconditionFailed(`${queue} in use`);
    return this.vhost.deleteQueue(queue);
  }

  purgeQueue(name: string): number {
    const queue = this.session.readableQueue(name);
    if (queue.durable && queue.messageCount > 0) this.vhost.model.durableWrites++;
    return queue.purge();
  }

  bind(asked: BindingDefinition): Binding {
    const definition = this.checkBinding(asked);
    this.vhost.exchange(definition.source);
    if (definition.destinationType === 'queue') this.session.unlocked(this.vhost.queue(definition.destination));
    return this.vhost.bind(definition);
  }

  /** Does nothing if there is no such binding. */
  unbind(asked: BindingDefinition): void {
    const definition = this.checkBinding(asked);
    const destination = this.vhost.binding(definition)?.to;
    if (destination?.kind === 'queue') this.session.unlocked(destination);
    this.vhost.unbind(definition);
  }

  private checkBinding(asked: BindingDefinition): BindingDefinition {
    const destination = withoutLineBreaks(asked.destination);
    this.session.require('write', asked.destinationType, destination);
    if (asked.destinationType === 'exchange') notDefault(destination);
    const source = notDefault(asked.source);
    this.session.require('read', 'exchange', source);
    this.session.topicCheck('read', this.vhost.exchanges.get(source))?.(asked.routingKey);
    return { ...asked, source, destination };
  }

  /** An argument that sends messages on to an exchange needs the permissions that doing so by hand would. */
  private checkOutlet(kind: 'queue' | 'exchange', name: string, args: FieldTable, key: string): void {
    const resource = describeResource(kind, name, this.vhost.name);
    checkNameArguments(resource, args);
    const outlet = args.get(key);
    if (!outlet) return;
    if (outlet.type !== 'longstr') {
      throw preconditionFailed(`invalid type '${outlet.type}' for arg '${key}' in ${resource}`);
    }
    this.session.require('read', kind, name);
    this.session.require('write', 'exchange', outlet.value);
  }
}

function statusOf({ name, messageCount, consumers }: Queue): QueueStatus {
  return { name, messageCount, consumerCount: consumers.count };
}

function notDefault(exchange: string): string {
  const name = withoutLineBreaks(exchange);
  if (name === '') throw new ReplyError('ACCESS_REFUSED', 'operation not permitted on the default exchange');
  return name;
}

function assertNotReserved(kind: 'queue' | 'exchange', name: string): void {
  if (!name.startsWith('amq.')) return;
  throw new ReplyError('ACCESS_REFUSED', `${kind} name '${name}' contains reserved prefix 'amq.*'`);
}
