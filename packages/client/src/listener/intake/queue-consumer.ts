import type { Connection } from '../../connection/connection.js';
import type { Link } from '../../connection/link.js';
import { CONNECTION_LOST, explained } from '../../connection/refusal.js';
import type { TopologyRegistry } from '../../declaration/registry.js';
import { AmqpError, hasCode, messageOf } from '../../errors.js';
import type { RabbitEvents } from '../../events.js';
import type { Logger } from '../../logger.js';
import type { Message } from '../../message.js';
import type { ListenerSettings } from '../../options/types.js';
import { ignore } from '../../support/async.js';
import { type Backoff, type Clock, jitteredInterval, pause } from '../../support/time.js';
import { isTemporary } from '../../topology/queue.js';
import type { Delivery } from '../delivery.js';
import { Lifetime } from '../lifetime.js';
import type { Consumer } from './consumer.js';
import type { PrefetchControl } from './prefetch-control.js';
import { Subscription, type SubscriptionObserver } from './subscription.js';

const STARTING = 'starting';
/** The shortest that RabbitMQ supports. */
const LEAST_ACK_TIMEOUT = 60_000;

export interface ConsumerParts {
  readonly listenerId: string;
  readonly settings: ListenerSettings;
  readonly link: Link;
  readonly topology: Pick<TopologyRegistry, 'owns' | 'queue' | 'restoreQueue'>;
  readonly reconnect: Backoff;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly events: RabbitEvents;
  /** The listener's own. */
  readonly lifetime: Lifetime;
  /** Gives a message the form in which it is worked on. */
  read(message: Message): Message;
  onConnected(connection: Connection): void;
  onDelivery(delivery: Delivery, isFirstBack: boolean): void;
  /** The channel has closed under `held`, and `end` makes that known to them. */
  onLoss(held: readonly Delivery[], ackTimeout: number | undefined, end: () => void): void;
}

/** The timeout that the broker names when it closes a channel for an overdue acknowledgement. */
function ackTimeoutIn({ message }: AmqpError): number | undefined {
  const [, timeout] = /acknowledgement .* timed out\. Timeout value used: (\d+) ms/.exec(message) ?? [];
  return timeout === undefined ? undefined : Number(timeout);
}

/** Keeps one listener consuming from one queue, on a channel of its own, from `start` to `close`. */
export class QueueConsumer {
  /** Why it is not consuming, while it is not. */
  problem: string | undefined = STARTING;
  private subscription: Subscription | undefined;
  private cancelling: Promise<void> | undefined;
  /** The ack timeout, between a cancel that it has caused and the close of the channel. */
  private cancelledAfter: number | undefined;

  constructor(
    readonly queue: string,
    private readonly control: PrefetchControl,
    private readonly parts: ConsumerParts,
  ) {}

  get held(): Delivery[] {
    return this.subscription?.held ?? [];
  }

  /** Milliseconds for which the ack timeout may close the channel at any moment, since a message has had to wait. */
  dangerTo(delivery: Delivery): number {
    const oldest = this.subscription?.oldest;
    if (!oldest) return 0;
    // The time that it has spent with a handler does not count, since its work may be meant to take that long.
    const waitedUntil = oldest === delivery ? undefined : oldest.handledSince;
    return this.control.estimate.dangerAfter((waitedUntil ?? this.parts.clock.now()) - oldest.arrivedAt);
  }

  /** Whether the broker sends nothing more until a message is settled. */
  get isFull(): boolean {
    return this.subscription?.current?.isFull ?? false;
  }

  /** Resolves when the first messages, if there are any, have arrived. */
  async start(): Promise<void> {
    const { link, topology, lifetime, listenerId } = this.parts;
    const owned = topology.owns({ destinationType: 'queue', destination: this.queue });
    const subscribe = (restore: boolean): Promise<void> =>
      link.run((connection) => this.subscribe(connection, restore), lifetime.endingSignal);
    try {
      // An auto-delete queue goes when its listener is stopped.
      await subscribe(false).catch((error: unknown) =>
        owned && hasCode(error, 'NOT_FOUND') ? subscribe(true) : Promise.reject(error),
      );
    } catch (error) {
      const cure = hasCode(error, 'NOT_FOUND')
        ? 'Declare the queue as a @Bean or with queuesToDeclare, or check its name.'
        : '';
      throw explained(error, `start listener ${listenerId} on queue "${this.queue}"`, cure);
    }
  }

  review(): void {
    if (this.subscription && this.problem === undefined) this.control.review(this.subscription);
  }

  /** No more messages come. Those that are being handled can still be settled. */
  cancel(): Promise<void> {
    const { subscription } = this;
    subscription?.lifetime.windDown();
    const { changing, mustKeepItsPlace } = this.control;
    // The close of its channel ends the consumer and returns its messages in one step.
    if (mustKeepItsPlace) return Promise.resolve(changing);
    this.cancelling ??= changing ? changing.then(() => subscription?.cancelAll()) : subscription?.cancelAll();
    return Promise.resolve(this.cancelling);
  }

  gatherAcks(work: Promise<unknown>): Promise<unknown> {
    return this.subscription?.gatherAcks(work) ?? work;
  }

  /** The broker takes back whatever is not settled. */
  async close(reason: AmqpError): Promise<void> {
    const { subscription } = this;
    subscription?.lifetime.end(reason);
    subscription?.flush();
    // RabbitMQ answers a cancel once the queue has let the consumer go, but a close before that.
    await this.cancelling;
    await subscription?.close();
    const known = this.parts.topology.queue(this.queue);
    if (!known?.exclusive || !known.autoDelete || !subscription) return;
    await subscription.connection.pool
      .use((channel) => channel.deleteQueue(this.queue, { ifUnused: true }))
      .catch(ignore);
  }

  private async subscribe(connection: Connection, restore: boolean): Promise<void> {
    const { settings, topology, clock } = this.parts;
    const { ackMode, exclusive, priority } = settings;
    if (restore) await topology.restoreQueue(connection, this.queue);
    const channel = await connection.openChannel();
    if (this.parts.lifetime.isEnding) return channel.close();
    this.parts.onConnected(connection);

    // Without acks the broker does not take a delivery back, so it outlives its channel.
    const noAck = ackMode === 'none';
    const lifetime = noAck ? this.parts.lifetime : new Lifetime();
    const observer = this.observerOf(() => subscription);
    const subscription: Subscription = new Subscription(
      connection,
      channel,
      this.queue,
      { noAck, exclusive, priority },
      lifetime,
      clock,
      observer,
    );
    let hasStarted = false;
    this.subscription = subscription;
    channel.onClosed((failure) => {
      if (!noAck && !lifetime.isOver) this.lose(subscription, failure);
      if (hasStarted) void this.recover(failure);
    });
    await subscription.start(this.control.initial());
    if (this.problem === STARTING && !noAck && !isTemporary(this.queue, topology.queue(this.queue))) {
      await subscription.catchUp();
    }
    if (channel.failure) throw channel.failure;
    hasStarted = true;
    if (channel.open) this.problem = undefined;
    this.review();
  }

  private observerOf(subscription: () => Subscription): SubscriptionObserver {
    const { control } = this;
    const { adaptsPrefetch, orderBy } = this.parts.settings;
    return {
      read: this.parts.read,
      admits: (delivery: Delivery, consumer: Consumer): boolean => control.admits(subscription(), delivery, consumer),
      delivered: (delivery: Delivery, isFirstBack: boolean): void => {
        this.parts.onDelivery(delivery, isFirstBack);
        if (adaptsPrefetch || orderBy) this.review();
      },
      worked: (duration: number): void => {
        control.estimate.worked(duration);
        this.review();
      },
      changed: (): void => this.review(),
      cancelledByBroker: (): void => this.cancelled(subscription()),
    };
  }

  private lose(subscription: Subscription, failure: AmqpError): void {
    const ackTimeout = ackTimeoutIn(failure) ?? this.cancelledAfter;
    this.cancelledAfter = undefined;
    if (ackTimeout !== undefined) {
      this.control.estimate.ackTimeout = ackTimeout;
      this.control.estimate.expectAtLeast({ duration: this.control.estimate.horizon });
    }
    const { held } = subscription;
    subscription.forget();
    this.parts.onLoss(held, ackTimeout, () => subscription.lifetime.end(failure));
  }

  private cancelled(subscription: Subscription): void {
    const { listenerId, logger, events } = this.parts;
    const { queue } = this;
    if (!subscription.channel.open) return;
    this.problem = 'the broker cancelled the consumer';
    logger.warn({ listenerId, queue }, `The broker cancelled listener ${listenerId} on "${queue}"`);
    events.announce('consumerCancelled', { listenerId, queue });
    this.cancelledAfter = this.ackTimeoutBehindCancel(subscription);
    subscription.flush();
    void subscription.channel.close();
  }

  /** From RabbitMQ 4.3, an overdue acknowledgement gets the consumer cancelled, and no reason is given. */
  private ackTimeoutBehindCancel({ held, connection }: Subscription): number | undefined {
    const isClassic = this.parts.topology.queue(this.queue)?.arguments['x-queue-type'] === 'classic';
    if (isClassic || !connection.cancelsOnAckTimeout) return undefined;
    const now = this.parts.clock.now();
    const longest = held.reduce((most, { arrivedAt }) => Math.max(most, now - arrivedAt), 0);
    const declared = this.control.estimate.ackTimeout;
    // The broker's count began a little before the message arrived.
    return longest >= Math.min(declared, LEAST_ACK_TIMEOUT) * 0.9 ? Math.round(longest) : undefined;
  }

  private async recover(cause: AmqpError): Promise<void> {
    const { link, reconnect, logger, listenerId } = this.parts;
    const signal = this.parts.lifetime.endingSignal;
    const { queue } = this;
    const report = (error: unknown): void => {
      const problem = messageOf(error);
      if (problem !== this.problem && !hasCode(error, CONNECTION_LOST) && !signal.aborted) {
        logger.warn(
          { err: error, listenerId, queue },
          `Listener ${listenerId} cannot consume from "${queue}": ${problem}`,
        );
      }
      this.problem = problem;
    };
    if (this.problem === undefined) report(cause);
    // After a lost connection the link has backed off already, and declares everything again.
    let restore = link.current !== undefined;
    for (let failures = 1; !signal.aborted; failures++) {
      try {
        if (restore) await pause(jitteredInterval(reconnect, failures), signal);
        return await this.subscribe(await link.ready(signal), restore);
      } catch (error) {
        report(error);
        restore = true;
      }
    }
  }
}
