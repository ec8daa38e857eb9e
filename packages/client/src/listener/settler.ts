import type { Core } from '../core.js';
import { hasCode, messageOf } from '../errors.js';
import type { MessageFailureEvent } from '../events.js';
import { Message } from '../message.js';
import type { ListenerSettings } from '../options/types.js';
import { DIRECT_REPLY_TO } from '../reply.js';
import type { Activity } from '../support/activity.js';
import { onAbort } from '../support/async.js';
import { backoffInterval, pause } from '../support/time.js';
import type { Delivery } from './delivery.js';
import { isLastDelivery } from './delivery-limit.js';
import type { Outcome } from './outcome.js';
import { Replier } from './replier.js';

type Kind<Name extends Outcome['kind']> = Extract<Outcome, { kind: Name }>;

const PARKING_BACKOFF = { initialInterval: 500, multiplier: 2, maxInterval: 30_000 };
/** Keeps a handler that puts the same message back again and again from spinning. */
const REQUEUE_PAUSE = 100;

/** The one place that acts on outcomes. */
export class Settler {
  /** Waits on the clock, during which nothing is running. */
  resting = 0;
  private readonly parkingFailures = new Map<Delivery, unknown>();
  private readonly replier: Replier;

  constructor(
    private readonly core: Core,
    private readonly listenerId: string,
    private readonly settings: ListenerSettings,
    private readonly activity: Activity,
  ) {
    this.replier = new Replier(core);
  }

  /** Why a message cannot be parked at present. */
  get parkingFailure(): string | undefined {
    const [failure] = this.parkingFailures.values();
    return this.parkingFailures.size > 0 ? messageOf(failure) : undefined;
  }

  /** Returns a promise if the listener has to wait. It resolves to true if the handler is to be called again. */
  settle(delivery: Delivery, outcome: Outcome): Promise<unknown> | undefined {
    if (delivery.tenure.isOver) return undefined;
    switch (outcome.kind) {
      case 'ack':
        return void delivery.ack();
      case 'leave':
        return undefined;
      // The ack waits for the reply's confirm, but the next message need not.
      case 'reply':
        return void this.activity.track(this.reply(delivery, outcome));
      case 'refuse':
        return void this.activity.track(this.refuse(delivery, outcome));
      case 'requeue':
        return this.requeue(delivery, outcome.error);
      case 'retry':
        return this.retry(delivery, outcome);
      case 'park':
        return this.park(delivery, outcome.error);
    }
  }

  /** A handler failed after it had settled its message, so there is nothing left to retry or park. */
  reportLateFailure(delivery: Delivery, error: unknown): void {
    const { listenerId } = this;
    this.core.logger.error(
      { err: error, listenerId, queue: delivery.queue },
      `Listener ${listenerId} failed after it had settled its message: ${messageOf(error)}`,
    );
  }

  reportBatchFailure(size: number, error: unknown): void {
    const { listenerId } = this;
    this.core.logger.warn(
      { err: error, listenerId },
      `Listener ${listenerId} failed a batch of ${size}, and takes its messages one by one: ${messageOf(error)}`,
    );
  }

  private async reply(delivery: Delivery, { address, result }: Kind<'reply'>): Promise<void> {
    try {
      await this.replier.reply(delivery.message, address, result);
      if (this.settings.ackMode !== 'manual') delivery.ack();
    } catch (error) {
      if (delivery.message.properties.replyTo) await this.refuse(delivery, { kind: 'refuse', address, error });
      else await this.park(delivery, error);
    }
  }

  private async refuse(delivery: Delivery, { address, error }: Kind<'refuse'>): Promise<void> {
    const { listenerId } = this;
    try {
      await this.replier.refuse(delivery.message, address, error);
    } catch {
      // Nobody has heard of the failure, so the request is kept, unless its caller has timed out on its own.
      if (!address.startsWith(DIRECT_REPLY_TO)) return this.park(delivery, error);
    }
    delivery.ack();
    this.core.logger.warn(
      { err: error, listenerId, queue: delivery.queue },
      `A request to ${listenerId} failed: ${messageOf(error)}`,
    );
  }

  private async requeue(delivery: Delivery, error: unknown): Promise<void> {
    const { redelivered, retryCount } = delivery.message.properties;
    // Requeuing an item's whole batch would repeat the other items.
    if (!delivery.canDeadLetter) return this.sendBack(delivery, REQUEUE_PAUSE, retryCount, error);
    if (isLastDelivery(delivery.message, this.core.topology)) return this.park(delivery, error);
    if (redelivered) await this.rest(REQUEUE_PAUSE, delivery.tenure.endingSignal);
    delivery.requeue();
  }

  private async retry(delivery: Delivery, { error, attempt, delay }: Kind<'retry'>): Promise<unknown> {
    const { listenerId } = this;
    const { maxAttempts, blocking } = this.settings.retry;
    const announce = (): void => {
      this.core.logger.warn(
        { err: error, listenerId, queue: delivery.queue, messageId: delivery.message.properties.messageId, attempt },
        `Listener ${listenerId} failed attempt ${attempt} of ${maxAttempts}, and tries again in ${delay} ms: ${messageOf(error)}`,
      );
      this.core.events.announce('retried', { ...this.failure(delivery, error), attempt, delay });
    };
    if (!blocking) return this.sendBack(delivery, delay, attempt, error, announce);
    announce();
    const waited = await this.rest(delay, delivery.tenure.endingSignal);
    delivery.message.properties.retryCount = delivery.content.properties.retryCount = attempt;
    if (waited || delivery.canHandBack) return waited;
    return this.park(delivery, error);
  }

  private async sendBack(
    delivery: Delivery,
    delay: number,
    attempts: number,
    error: unknown,
    sent?: () => void,
  ): Promise<void> {
    try {
      await this.core.sender.sendBack(delivery.message, delay, attempts);
    } catch (failure) {
      const { listenerId } = this;
      this.core.logger.warn({ err: failure, listenerId }, `Could not retry through the broker: ${messageOf(failure)}`);
      return this.park(delivery, error);
    }
    delivery.ack();
    sent?.();
  }

  /** Keeps the message, unacknowledged, for as long as parking fails. */
  private async park(delivery: Delivery, error: unknown): Promise<void> {
    const { logger, parking } = this.core;
    const failure = this.failure(delivery, error);
    if (delivery.tenure.isOver || (await this.recover(delivery, failure))) return;
    const giveUp = delivery.canHandBack ? delivery.tenure.endingSignal : delivery.tenure.endedSignal;
    for (let failures = 1; ; failures++) {
      try {
        await parking.park(delivery, failure);
        break;
      } catch (refusal) {
        this.parkingFailures.set(delivery, refusal);
        logger.error(
          { err: refusal, listenerId: this.listenerId, queue: delivery.queue },
          `Could not park a message, so it stays on "${delivery.queue}": ${messageOf(refusal)}`,
        );
        // No copy of it can ever be written, so the messages behind it do not wait for one.
        if (hasCode(refusal, 'INVALID_MESSAGE') && !giveUp.aborted) {
          return void onAbort(giveUp, () => this.parkingFailures.delete(delivery));
        }
        if (!(await this.rest(backoffInterval(PARKING_BACKOFF, failures), giveUp))) break;
      }
    }
    this.parkingFailures.delete(delivery);
  }

  private async recover(delivery: Delivery, failure: MessageFailureEvent): Promise<boolean> {
    const { recoverer } = this.settings;
    if (!recoverer) return false;
    try {
      await recoverer.recover(new Message(failure.message.body, failure.message.properties.clone()), failure.error);
    } catch (error) {
      this.core.logger.warn({ err: error, listenerId: this.listenerId }, `The recoverer failed: ${messageOf(error)}`);
      return false;
    }
    delivery.ack();
    this.core.parking.announce(failure, 'with the recoverer');
    return true;
  }

  private failure({ queue, message }: Delivery, error: unknown): MessageFailureEvent {
    return { listenerId: this.listenerId, queue, message, error };
  }

  private async rest(delay: number, signal: AbortSignal): Promise<boolean> {
    this.resting++;
    const waited = await pause(delay, signal, this.core.clock);
    this.resting--;
    return waited;
  }
}
