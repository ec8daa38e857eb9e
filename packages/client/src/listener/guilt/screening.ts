import type { Repeats } from '../../delay/repeats.js';
import { AmqpError, ImmediateRequeueAmqpError } from '../../errors.js';
import { copyRecordOf } from '../../parking/copy-record.js';
import { type Returns, returnsOf } from '../../parking/returns.js';
import { Activity } from '../../support/activity.js';
import { ignore } from '../../support/async.js';
import type { Delivery, Trouble } from '../delivery.js';
import type { Detours } from '../order/detours.js';
import type { Settler } from '../settler.js';
import type { History } from './history.js';
import type { RedeliveryMarker } from './redelivery-marker.js';

const LOST_DURING_COMMIT =
  'The broker took the message back during the commit of its transaction, which may have succeeded.';

export interface ScreeningParts {
  readonly history: History;
  readonly returns: Returns;
  readonly settler: Settler;
  /** By queue. One that goes with this process has none. */
  readonly redeliveries: ReadonlyMap<string, RedeliveryMarker>;
  readonly admitting: Activity;
  readonly detours: Detours | undefined;
  readonly repeats: Repeats;
  /** Called when a message may go on. */
  onScreened(): void;
}

/**
 * Looks into each message that has come back, as soon as it arrives. It finds what is known of it, whether it may have
 * ended a process, and whether its queue is about to drop it.
 */
export class Screening {
  /** No handler should be called meanwhile: it might kill the process, and so spend a message's last return. */
  readonly renewing = new Activity();
  private readonly pending = new Set<Promise<void>>();

  constructor(private readonly parts: ScreeningParts) {}

  /** `isFirstBack` is whether the message before it on its channel, if any, was new. */
  screen(delivery: Delivery, isFirstBack: boolean): void {
    const relayed = this.parts.repeats.pendingFor(delivery.message);
    const examining = this.examine(delivery, isFirstBack);
    const examined = this.parts.returns.isWorn(delivery.message, 0) ? this.renewing.track(examining) : examining;
    this.holdWhile(delivery, relayed ? Promise.all([relayed, examined]) : examined);
  }

  admitNew(delivery: Delivery): void {
    const { detours, repeats } = this.parts;
    const relayed = repeats.pendingFor(delivery.message);
    if (relayed || detours?.isActive) this.holdWhile(delivery, Promise.all([relayed, this.keepOrder(delivery)]));
  }

  /** For a delayed message that has come before its time. If it cannot wait again, it is handled. */
  postpone(delivery: Delivery, wait: number): void {
    const { message } = delivery;
    const sent = this.parts.returns.renewAfter(wait, message, {});
    this.holdWhile(
      delivery,
      sent.then(() => delivery.ack(), ignore),
    );
  }

  /** Resolves when the messages so far have been screened. */
  caughtUp(): Promise<unknown> {
    return Promise.all(this.pending);
  }

  /** Gives the items of a packed batch what is known of each, and what is suspected of the whole. */
  passOn({ trouble, items = [] }: Delivery): void {
    if (!trouble) return;
    for (const [index, item] of items.entries()) {
      const own = trouble.items?.[index];
      if (own === 'done') item.ack();
      else if (this.resume(item, { suspect: trouble.suspect, ...own }) && own)
        this.holdWhile(item, this.conclude(item));
    }
  }

  /** It follows the others of its key, if those have gone to the back of the queue. */
  private async keepOrder(delivery: Delivery): Promise<void> {
    const { detours, settler } = this.parts;
    if (detours?.isActive && (await detours.route(delivery, false, false))) await settler.renew(delivery);
  }

  private holdWhile(delivery: Delivery, work: Promise<unknown>): void {
    delivery.isBeingScreened = true;
    const screened = this.parts.admitting.track(work).then(() => {
      this.pending.delete(screened);
      delivery.isBeingScreened = false;
      this.parts.onScreened();
    });
    this.pending.add(screened);
  }

  private async examine(delivery: Delivery, isFirstBack: boolean): Promise<void> {
    const { message } = delivery;
    const { strikes, hangs = 0 } = copyRecordOf(message);
    const known = this.parts.history.take(delivery);
    const carried = { ...(strikes !== undefined && { suspect: true, strikes }), ...known };
    if (!this.resume(delivery, { ...carried, hangs: Math.max(hangs, known?.hangs ?? 0) || undefined })) return;
    // Parking takes it off its queue as well as a renewal would, unless it has failed before.
    if ((known?.commit || known?.verdict) && !known.verdict?.hasFailed && (await this.conclude(delivery))) return;
    const mustFollow = this.route(delivery, known !== undefined && message.properties.redelivered);
    const mustCarryStrikes = message.properties.redelivered && (await this.suspect(delivery, known, isFirstBack));
    await this.renewIfDue(delivery, mustCarryStrikes || (mustFollow !== undefined && (await mustFollow)));
    if (known?.verdict) await this.conclude(delivery);
  }

  private route(delivery: Delivery, wasHere: boolean): Promise<boolean> | undefined {
    const { detours, returns } = this.parts;
    const isWorn = returns.isWorn(delivery.message, 0);
    return isWorn || detours?.isActive ? detours?.route(delivery, isWorn, wasHere) : undefined;
  }

  /** Takes the message up where its last delivery left off. Returns false if it only waits for that one's parking. */
  private resume(delivery: Delivery, trouble: Trouble): boolean {
    delivery.trouble = trouble;
    delivery.setAttempts(Math.max(trouble.attempts ?? 0, delivery.message.properties.retryCount));
    if (trouble.parking) void this.follow(delivery, trouble.parking);
    return !trouble.parking;
  }

  private async follow(delivery: Delivery, parking: Promise<boolean>): Promise<void> {
    delivery.setAside();
    if (await parking) return delivery.ack();
    delivery.note({ parking: undefined });
    if (!delivery.whole) await this.parts.admitting.track(this.renewIfDue(delivery, false));
    this.parts.onScreened();
    // It has lost its place in the line.
    if (!(await this.conclude(delivery)))
      this.parts.settler.settle(delivery, { kind: 'requeue', error: new ImmediateRequeueAmqpError() });
  }

  private async renewIfDue(delivery: Delivery, isNeeded: boolean): Promise<void> {
    const { returns, settler } = this.parts;
    if (delivery.lifetime.isOver || !(isNeeded || returns.isWorn(delivery.message, 0))) return;
    await this.renewing.track(settler.renew(delivery).then(() => delivery.source?.acksTaken()));
  }

  /** Settles a message whose fate an earlier delivery has decided. Resolves to false if it is still to be handled. */
  private async conclude(delivery: Delivery): Promise<boolean> {
    const { verdict, commit, parking } = delivery.trouble ?? {};
    const park = (error: unknown): void => this.parts.settler.settle(delivery, { kind: 'park', error });
    if (delivery.settled || parking) return true;
    const fate = commit ? await commit : 'rolled-back';
    delivery.note({ commit: undefined });
    // Without an id, it might be a twin of the one that was committed.
    if (fate === 'committed' && delivery.message.properties.messageId !== undefined) delivery.ack();
    else if (fate !== 'rolled-back') park(new AmqpError('COMMIT_UNKNOWN', LOST_DURING_COMMIT));
    else if (verdict) park(verdict.error);
    else return false;
    return true;
  }

  /**
   * A message becomes a suspect when it comes back from a second death. Resolves to true where there can be no marker,
   * so that only a copy can say so.
   */
  private async suspect(delivery: Delivery, known: Trouble | undefined, isFirstBack: boolean): Promise<boolean> {
    const { message, queue } = delivery;
    const { strikes } = copyRecordOf(message);
    const isWorn = this.parts.returns.isWorn(message, 0);
    if (!known) delivery.note({ cameFromElsewhere: true });
    // A worn message has no time to lose, and its copy says that it is a suspect.
    if (!known && isWorn) delivery.note({ suspect: true });
    if (returnsOf(message) > 0 && (known || isWorn || strikes === undefined)) return false;
    // One that went back from here needs the marker too, since it may yet end this process, or have ended another.
    const round = await this.parts.redeliveries.get(queue)?.enter();
    if (round === 'again' && !delivery.trouble?.hangs) delivery.note({ suspect: true });
    if (round !== 'unknown' || known) return false;
    // Suspects run one by one and in order, so of those that come back, the first is the one that was running.
    delivery.note({ suspect: true, strikes: strikes === undefined ? 0 : strikes + Number(isFirstBack) });
    return true;
  }
}
