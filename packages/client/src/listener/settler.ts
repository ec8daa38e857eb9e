import { BrokerError, hasCode } from '../errors.js';
import type { ListenerSettings } from '../options/types.js';
import { type CopyRecord, copyRecordOf } from '../parking/copy-record.js';
import { canNeverBeSent, DEFAULT_LIMIT, type Returns, returnsOf } from '../parking/returns.js';
import { DIRECT_REPLY_TO } from '../replying/address.js';
import { UNROUTABLE } from '../sending/send-errors.js';
import type { Outcome } from '../strategies.js';
import { type Clock, pause } from '../support/time.js';
import type { WorkTracker } from '../support/work-tracker.js';
import type { Delivery } from './delivery.js';
import type { FailureLog } from './failure-log.js';
import type { History } from './guilt/history.js';
import type { Parker } from './parker.js';
import type { Replier } from './replier.js';

type Kind<Name extends Outcome['kind']> = Extract<Outcome, { kind: Name }>;

/** Keeps a handler that puts the same message back again and again from spinning. */
const REQUEUE_PAUSE = 100;

export interface SettlerParts {
  readonly settings: ListenerSettings;
  readonly replier: Replier;
  readonly returns: Returns;
  readonly parker: Parker;
  readonly history: History;
  readonly log: FailureLog;
  readonly work: WorkTracker;
  readonly clock: Clock;
  /** With `orderBy`: gives a message another turn, ahead of the others of its key. */
  readonly putBack: ((deliveries: readonly Delivery[]) => void) | undefined;
}

/** The one place that acts on outcomes. Whatever that takes, the next message does not wait for it. */
export class Settler {
  constructor(private readonly parts: SettlerParts) {}

  settle(delivery: Delivery, outcome: Outcome): void {
    // A handler that has acknowledged its message still owes the answer.
    const answers = outcome.kind === 'reply' || outcome.kind === 'refuse';
    if ((delivery.settled && !answers) || delivery.lifetime.isOver) return;
    if (outcome.kind === 'ack') delivery.ack();
    else if (outcome.kind === 'leave') delivery.setAside();
    else {
      // The handler is done with it, but for one that replies and has yet to acknowledge.
      if (outcome.kind !== 'reply' || this.parts.settings.ackMode !== 'manual') delivery.handledSince = undefined;
      const { settling } = this.parts.work.of;
      settling.begin();
      void this.carryOut(delivery, outcome).finally(settling.end);
    }
  }

  /** Replaces a message that is not being handled by a copy at the back of its queue, if the broker takes that now. */
  async renew(delivery: Delivery): Promise<void> {
    const { returns, parker, work } = this.parts;
    const { message, trouble, lifetime } = delivery;
    // The copy has come back no times, so it has to say itself that a process may have died with it.
    const isSuspect = trouble?.suspect || trouble?.cameFromElsewhere;
    try {
      await this.sendCopy(delivery, returns.renewNow, isSuspect, {});
    } catch (error) {
      if (returns.isAtRisk(message, error, 0))
        this.settle(delivery, { kind: 'park', error: returns.limitError(message, error) });
      else if (lifetime.isEnding && returns.isAtRisk(message, error, 1)) delivery.mustFinish = !trouble?.verdict;
      else if (hasCode(error, 'BLOCKED') && trouble?.suspect && !lifetime.isEnding) {
        // Running it now might spend its last return, and those of its neighbours.
        void work.of.settling.track(parker.renew(delivery, () => this.sendCopy(delivery, returns.renew, true, {})));
      }
    }
  }

  /** Returns a message to its queue for its handler, in a way that cannot take it to a delivery limit. */
  private async handBack(delivery: Delivery, requeues: number): Promise<void> {
    const { returns, history, parker } = this.parts;
    const requeue = (): void => {
      history.remember(delivery);
      delivery.requeue();
    };
    if (!returns.isWorn(delivery.message, 1)) return requeue();
    await parker.renew(delivery, () =>
      this.sendCopy(delivery, returns.renew, delivery.trouble?.suspect, { requeues }).catch((error: unknown) => {
        if (!canNeverBeSent(error)) throw error;
        delivery.note({ parking: undefined });
        requeue();
      }),
    );
  }

  private async sendCopy(
    delivery: Delivery,
    send: Returns['renew'],
    isSuspect: boolean | undefined,
    more: CopyRecord,
  ): Promise<void> {
    const { history } = this.parts;
    const { message, trouble } = delivery;
    const attempts = trouble?.attempts ?? (message.properties.retryCount || undefined);
    const strikes = isSuspect ? (trouble?.strikes ?? 0) : undefined;
    // The copy may arrive before its confirm does.
    const forget = history.rememberForCopy(delivery);
    try {
      await send(message, { attempts, strikes, hangs: trouble?.hangs, place: trouble?.place, ...more });
    } catch (error) {
      forget();
      throw error;
    }
    delivery.ack();
  }

  private carryOut(delivery: Delivery, outcome: Exclude<Outcome, { kind: 'ack' | 'leave' }>): Promise<void> {
    switch (outcome.kind) {
      case 'reply':
        return this.reply(delivery, outcome);
      case 'refuse':
        return this.refuse(delivery, outcome);
      case 'requeue':
        return this.requeue(delivery, outcome.error);
      case 'retry':
        return this.sendBack(delivery, outcome, () => this.parts.log.retried(delivery, outcome));
      case 'park':
      case 'split':
        return this.park(delivery, outcome.error);
    }
  }

  private async reply(delivery: Delivery, { address, result }: Kind<'reply'>): Promise<void> {
    try {
      await this.parts.replier.reply(delivery.message, address, result);
      if (this.parts.settings.ackMode === 'manual') delivery.setAside();
      else delivery.ack();
    } catch (error) {
      if (delivery.message.properties.replyTo) await this.refuse(delivery, { kind: 'refuse', address, error });
      else await this.park(delivery, error);
    }
  }

  private async refuse(delivery: Delivery, { address, error }: Kind<'refuse'>): Promise<void> {
    try {
      await this.parts.replier.refuse(delivery.message, address, error);
    } catch {
      // Nobody has heard of the failure, so the request is kept, unless its caller has timed out on its own.
      if (!address.startsWith(DIRECT_REPLY_TO)) return this.park(delivery, error);
    }
    delivery.ack();
    this.parts.log.log('warn', delivery, 'failed a request', error);
  }

  private async requeue(delivery: Delivery, error: unknown): Promise<void> {
    const { returns, work, clock } = this.parts;
    const { message, lifetime } = delivery;
    const { redelivered, retryCount } = message.properties;
    const { putBack } = this.parts;
    if (putBack && delivery.lane && (delivery.canHandBack || !lifetime.isEnding))
      return this.keepInPlace(delivery, error, putBack);
    // Requeuing an item's whole batch would repeat the other items.
    if (!delivery.canDeadLetter) return this.sendBack(delivery, { error, attempt: retryCount, delay: REQUEUE_PAUSE });
    const earlier = (copyRecordOf(message).requeues ?? 0) + returnsOf(message);
    if (earlier >= (returns.declaredLimit(message) ?? DEFAULT_LIMIT)) return this.park(delivery, error);
    if (redelivered || earlier > 0) {
      delivery.setAside();
      await work.waitFor('settling', pause(REQUEUE_PAUSE, lifetime.endingSignal, clock));
    }
    if (!lifetime.isOver) await this.handBack(delivery, earlier + 1);
  }

  /** Back on its queue, it would be passed by the messages of its key that are here already. */
  private async keepInPlace(
    delivery: Delivery,
    error: unknown,
    putBack: NonNullable<SettlerParts['putBack']>,
  ): Promise<void> {
    const { returns, work, clock } = this.parts;
    const requeues = delivery.trouble?.requeues ?? 0;
    const most = returns.declaredLimit(delivery.message) ?? DEFAULT_LIMIT;
    if (requeues >= most) return this.park(delivery, error);
    delivery.note({ requeues: requeues + 1 });
    delivery.setAside();
    if (requeues > 0) await work.waitFor('settling', pause(REQUEUE_PAUSE, delivery.lifetime.endingSignal, clock));
    if (!delivery.lifetime.isOver) putBack([delivery]);
  }

  /** An alarm or an outage is no fault of the message, so only a refusal that would last has it parked. */
  private async sendBack(delivery: Delivery, retry: Omit<Kind<'retry'>, 'kind'>, sent?: () => void): Promise<void> {
    const { returns, parker, log } = this.parts;
    // One call that the process has survived does not clear a message that has killed it before.
    const { suspect, strikes = 0, markedDeaths = 0 } = delivery.trouble ?? {};
    const changes = { attempts: retry.attempt, strikes: suspect ? strikes + markedDeaths : undefined };
    const send = async (): Promise<void> => {
      await returns.renewAfter(retry.delay, delivery.message, changes);
      delivery.ack();
      sent?.();
    };
    const isLasting = (failure: unknown): boolean =>
      failure instanceof BrokerError || canNeverBeSent(failure) || hasCode(failure, UNROUTABLE);
    delivery.setAside();
    const refusal = await parker.retry(delivery, send, isLasting);
    if (!refusal) return;
    log.log('warn', delivery, 'could not retry through the broker', refusal);
    await this.park(delivery, retry.error);
  }

  private park(delivery: Delivery, error: unknown): Promise<void> {
    return this.parts.parker.park(delivery, error);
  }
}
