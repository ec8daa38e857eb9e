import { asSent } from '../arrival.js';
import type { Channel } from '../connection/channel.js';
import type { Connection } from '../connection/connection.js';
import { CONNECTION_LOST, explained } from '../connection/refusal.js';
import type { Core } from '../core.js';
import { AmqpError, hasCode, messageOf } from '../errors.js';
import type { Message } from '../message.js';
import type { ListenerSettings } from '../options/types.js';
import { ignore } from '../support/async.js';
import { jitteredInterval, pause } from '../support/time.js';
import { Acker } from './acker.js';
import { Delivery, Tenure } from './delivery.js';

interface Subscription {
  channel: Channel;
  acker: Acker | undefined;
  consumerTag?: string;
}

/** Keeps one consumer on one queue, on a channel of its own, from `start` to `close`. */
export class QueueConsumer {
  /** Why it is not consuming, while it is not. */
  problem: string | undefined = 'starting';
  private subscription: Subscription | undefined;
  private cancelling: Promise<void> | undefined;
  private tenure = new Tenure();
  private readonly stopping = new AbortController();

  constructor(
    private readonly core: Core,
    private readonly listenerId: string,
    readonly queue: string,
    private readonly settings: ListenerSettings,
    private readonly deliver: (delivery: Delivery) => void,
  ) {}

  async start(): Promise<void> {
    const { consumerLink, topology } = this.core;
    const owned = topology.owns({ destinationType: 'queue', destination: this.queue });
    const subscribe = (restore: boolean): Promise<void> =>
      consumerLink.run((connection) => this.subscribe(connection, restore), this.stopping.signal);
    try {
      // An auto-delete queue goes when its listener is stopped.
      await subscribe(false).catch((error: unknown) =>
        owned && hasCode(error, 'NOT_FOUND') ? subscribe(true) : Promise.reject(error),
      );
    } catch (error) {
      const cure = hasCode(error, 'NOT_FOUND')
        ? 'Declare the queue as a @Bean or with queuesToDeclare, or check its name.'
        : '';
      throw explained(error, `start listener ${this.listenerId} on queue "${this.queue}"`, cure);
    }
  }

  /** No more messages come. Those that are being handled can still be settled. */
  async cancel(): Promise<void> {
    this.stopping.abort();
    this.tenure.windDown();
    const { channel, consumerTag } = this.subscription ?? {};
    if (consumerTag) this.cancelling = channel?.cancel(consumerTag).catch(ignore);
    await this.cancelling;
  }

  /** The broker takes back whatever is not settled. */
  async close(): Promise<void> {
    this.tenure.end(new AmqpError('SHUTDOWN', 'The listener stopped before the handler had finished.'));
    this.subscription?.acker?.flush();
    // RabbitMQ answers a cancel once the queue has let the consumer go, but a close before that.
    await this.cancelling;
    await this.subscription?.channel.close();
  }

  private async subscribe(connection: Connection, restore: boolean): Promise<void> {
    const { prefetch, ackMode, exclusive, priority } = this.settings;
    if (restore) await this.core.topology.restoreQueue(connection, this.queue);
    const channel = await connection.openChannel();
    const acker = ackMode === 'none' ? undefined : new Acker(channel);
    if (acker) await channel.prefetch(prefetch);
    if (this.stopping.signal.aborted) return channel.close();

    // Without acks the broker does not take a delivery back, so it outlives its channel.
    const tenure = acker ? new Tenure() : this.tenure;
    const subscription: Subscription = { channel, acker };
    this.tenure = tenure;
    this.subscription = subscription;
    channel.onClosed((failure) => {
      if (acker) tenure.end(failure);
      if (subscription.consumerTag !== undefined) void this.recover(failure);
    });
    const consumerTag = await channel.consume(
      this.queue,
      { noAck: !acker, exclusive, priority },
      (message: Message | null): void => {
        if (message) {
          acker?.delivered(message.properties.deliveryTag as number);
          this.deliver(new Delivery(asSent(message), tenure, acker));
        } else this.cancelled(channel);
      },
    );
    if (channel.failure) throw channel.failure;
    subscription.consumerTag = consumerTag;
    if (channel.open) this.problem = undefined;
  }

  private cancelled(channel: Channel): void {
    const { listenerId, queue } = this;
    this.problem = 'the broker cancelled the consumer';
    this.core.logger.warn({ listenerId, queue }, `The broker cancelled listener ${listenerId} on "${queue}"`);
    this.core.events.announce('consumerCancelled', { listenerId, queue });
    this.subscription?.acker?.flush();
    void channel.close();
  }

  private async recover(cause: AmqpError): Promise<void> {
    const { consumerLink, settings, logger } = this.core;
    const { signal } = this.stopping;
    const { listenerId, queue } = this;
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
    let restore = consumerLink.current !== undefined;
    for (let failures = 1; !signal.aborted; failures++) {
      try {
        if (restore) await pause(jitteredInterval(settings.reconnect, failures), signal);
        return await this.subscribe(await consumerLink.ready(signal), restore);
      } catch (error) {
        report(error);
        restore = true;
      }
    }
  }
}
