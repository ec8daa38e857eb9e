import type { RabbitConnection } from '#boot';
import type { PublishEvent } from '#broker';
import {
  AmqpRejectAndDontRequeueError,
  DelayTopology,
  DIRECT_REPLY_TO,
  type HandleContext,
  hasCode,
  ImmediateAcknowledgeAmqpError,
  ImmediateRequeueAmqpError,
  type ListenerStage,
  type Message,
  type Outcome,
  type RabbitInterceptor,
  type SendContext,
} from '#client';
import type { SendObserver } from '#database';
import { listed } from './errors.js';
import { tellFailure, tellHandled, tellParked, tellSent } from './narration.js';
import type { Failure, Handled, MessageRecord, Parked, Sent } from './records.js';
import type { Timeline } from './timeline.js';

type Draft = { -readonly [Key in keyof Sent]: Sent[Key] };

/** A handler that says what it wants has not failed, and nor has a message that waits for its saga. */
function isChoice(error: unknown): boolean {
  if (hasCode(error, 'SAGA_NOT_STARTED')) return true;
  return error instanceof ImmediateRequeueAmqpError || error instanceof ImmediateAcknowledgeAmqpError;
}

/** All that the application has sent, handled, failed on and parked. */
export class Journal {
  readonly sent: Sent[] = [];
  readonly handled: Handled[] = [];
  readonly failures: Failure[] = [];
  readonly parked: Parked[] = [];
  /** Rises with everything that happens. */
  changes = 0;
  /** Each tells of one record, in the order of events. */
  private readonly tellers: (() => string)[] = [];
  /** When a handler was last called, in real time. */
  lastCallAt = 0;
  private readonly calls = new Set<HandleContext>();
  /** The sends whose way through the broker is not yet known to its end, by message id. */
  private readonly travelling = new Map<unknown, { send: Draft; delays: DelayTopology }>();
  /** The sends that were written to the database, by message id. */
  private readonly stored = new Map<unknown, Draft>();
  /** What records a transacted call, once its outcome is known. */
  private readonly uncommitted = new WeakMap<Message, (outcome: Outcome) => void>();
  private readonly connections = new Map<string, RabbitConnection>();

  constructor(private readonly timeline: Timeline) {}

  get running(): string[] {
    return [...this.calls].map(({ handler, queue }) => `${handler} is handling a message from "${queue}"`);
  }

  get story(): string {
    if (this.tellers.length === 0) return 'Nothing was sent or handled.';
    return `What did happen:${listed(this.tellers, (tell) => tell())}`;
  }

  /** `delayPrefix` starts the names of the queues that delayed messages wait in. */
  interceptor(connection: string, delayPrefix: string): RabbitInterceptor {
    const delays = new DelayTopology(delayPrefix);
    return {
      aroundSend: (context, next) => this.recordSend(connection, delays, context, next),
      aroundHandle: (context, next) => this.recordHandling(connection, context, next),
    };
  }

  /** A transacted handler has succeeded only once its transaction has been committed. */
  readonly stage: ListenerStage = {
    handle: async ({ messages }, next) => {
      const outcome = await next();
      for (const message of messages) {
        this.uncommitted.get(message)?.(outcome);
        this.uncommitted.delete(message);
      }
      return outcome;
    },
  };

  /** Call this before any listener starts. */
  follow(connection: RabbitConnection): void {
    const { name, events, connectionFactory } = connection;
    this.connections.set(name, connection);
    const read = (message: Message): unknown => {
      try {
        return connectionFactory.parts.conversion.converter.fromMessage(message);
      } catch {
        return undefined;
      }
    };
    events.on('parked', ({ queue, message, error, destination }) => {
      // The handler's own type beats the one that the message claims.
      const failure = this.failures.findLast((each) => each.error === error && each.queue === queue);
      const record = this.received(name, message, failure ? failure.payload : read(message));
      this.add(this.parked, { ...record, queue, destination, error }, tellParked);
    });
  }

  /** Learns from the private broker where a send has gone. */
  readonly tap = ({ message, destinations, result }: PublishEvent): void => {
    const { messageId } = message.properties;
    const travelling = this.travelling.get(messageId);
    if (!travelling || result === 'rejected') return;
    const { send, delays } = travelling;
    if (result === 'delayed' || destinations.some(({ name }) => delays.isWaitingQueue(name))) {
      send.state = 'delayed';
      return;
    }
    this.travelling.delete(messageId);
    const reached = destinations.filter(({ name }) => name !== delays.parked && name !== delays.copies);
    send.queues = reached.filter(({ kind }) => kind === 'queue').map(({ name }) => name);
    send.state = reached.length > 0 ? 'routed' : 'unroutable';
  };

  /** Learns from the database what has become of a committed send. */
  readonly noteFate: SendObserver = ({ properties: { messageId } }, fate, error): void => {
    const send = this.stored.get(messageId);
    if (!send || fate === 'refused') return;
    this.changes++;
    if (fate === 'scheduled') send.state = 'delayed';
    else if (fate === 'parked')
      Object.assign(send, { error, state: hasCode(error, 'UNROUTABLE') ? 'unroutable' : 'failed' });
    else if (send.state === 'pending' || (send.state === 'delayed' && !send.delay)) send.state = 'routed';
  };

  private async recordSend(
    connection: string,
    delays: DelayTopology,
    context: SendContext,
    next: () => Promise<void>,
  ): Promise<void> {
    const { exchange, routingKey, message, payload } = context;
    const { properties } = message;
    const delay = Number(properties.delay) > 0 ? Number(properties.delay) : undefined;
    const record = { payload, message, connection, exchange, routingKey, time: this.timeline.now };
    const send: Draft = { ...record, state: 'pending', queues: [], delay, error: undefined };
    this.add(this.sent, send, tellSent);
    const units = this.connections.get(connection)?.connectionFactory.parts.units;
    const transaction = units?.current?.outcome;
    const isStored = units?.ofDatabase?.current !== undefined;
    const sending = next();
    // A reply gets its id only on the way out.
    const id = properties.messageId;
    if (id !== undefined) this.travelling.set(id, { send, delays });
    if (isStored) this.stored.set(id, send);
    const finish = (state: Sent['state']): void => {
      if (send.state === 'pending') send.state = state;
      if (send.state !== 'delayed' && this.travelling.get(id)?.send === send) this.travelling.delete(id);
      this.changes++;
    };
    try {
      await sending;
      // In a transaction a send resolves at once, and goes out with the commit. A request is not held back.
      if (!transaction || properties.replyTo === DIRECT_REPLY_TO) finish('routed');
      else if (isStored) void transaction.then((isCommitted) => isCommitted || finish('rolled-back'));
      else void transaction.then((isCommitted) => finish(isCommitted ? 'routed' : 'rolled-back'));
    } catch (error) {
      send.error = error;
      if (hasCode(error, 'UNROUTABLE')) send.state = 'unroutable';
      // A request that its handler has failed on did arrive.
      finish(hasCode(error, 'REMOTE_ERROR') ? 'routed' : 'failed');
      throw error;
    }
  }

  private async recordHandling(
    connection: string,
    context: HandleContext,
    next: () => Promise<unknown>,
  ): Promise<unknown> {
    const { listenerId, handler, attempt, messages, payload } = context;
    const listeners = this.connections.get(connection)?.connectionFactory.parts.listeners ?? [];
    const settings = [...listeners].find(({ id }) => id === listenerId)?.settings;
    const records = messages.map((message, index) => ({
      ...this.received(connection, message, settings?.batch ? (payload as unknown[])[index] : payload),
      queue: message.properties.consumerQueue as string,
      ...{ listenerId, handler, attempt },
    }));
    this.calls.add(context);
    this.lastCallAt = performance.now();
    this.changes++;
    try {
      const result = await next();
      for (const record of records) {
        const conclude = (outcome?: Outcome): void =>
          outcome &&
          'error' in outcome &&
          !isChoice(outcome.error) &&
          !(outcome.error instanceof AmqpRejectAndDontRequeueError)
            ? this.add(this.failures, { ...record, error: outcome.error }, tellFailure)
            : this.add(this.handled, { ...record, result }, tellHandled);
        if (settings?.transacted || settings?.inbox) this.uncommitted.set(record.message, conclude);
        else conclude();
      }
      return result;
    } catch (error) {
      if (!isChoice(error)) for (const record of records) this.add(this.failures, { ...record, error }, tellFailure);
      throw error;
    } finally {
      this.calls.delete(context);
    }
  }

  private received(connection: string, message: Message, payload: unknown): MessageRecord {
    const { receivedExchange: exchange = '', receivedRoutingKey: routingKey = '' } = message.properties;
    return { payload, message, connection, exchange, routingKey, time: this.timeline.now };
  }

  private add<T>(records: T[], record: T, tell: (record: T) => string): void {
    records.push(record);
    this.tellers.push(() => tell(record));
    this.changes++;
  }
}
