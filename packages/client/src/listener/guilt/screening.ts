import { ImmediateRequeueAmqpError } from '../../errors.js';
import { copyRecordOf } from '../../parking/copy-record.js';
import { type Returns, returnsOf } from '../../parking/returns.js';
import type { Activity } from '../../support/activity.js';
import type { Delivery, Trouble } from '../delivery.js';
import type { Settler } from '../settler.js';
import type { History } from './history.js';
import type { RedeliveryMarker } from './redelivery-marker.js';

export interface ScreeningParts {
  readonly history: History;
  readonly returns: Returns;
  readonly settler: Settler;
  /** By queue. One that goes with this process has none. */
  readonly redeliveries: ReadonlyMap<string, RedeliveryMarker>;
  readonly admitting: Activity;
  /** Called when a message may go on. */
  onScreened(): void;
}

/**
 * Looks into each message that has come back, as soon as it arrives. It finds what is known of it, whether it may have
 * ended a process, and whether its queue is about to drop it.
 */
export class Screening {
  private readonly pending = new Set<Promise<void>>();
  private renewals = 0;

  constructor(private readonly parts: ScreeningParts) {}

  /** No handler should be called meanwhile: it might kill the process, and so spend a message's last return. */
  get isRenewing(): boolean {
    return this.renewals > 0;
  }

  /** `isFirstBack` is whether the message before it on its channel, if any, was new. */
  screen(delivery: Delivery, isFirstBack: boolean): void {
    delivery.isBeingScreened = true;
    const screened = this.parts.admitting.track(this.examine(delivery, isFirstBack)).then(() => {
      this.pending.delete(screened);
      delivery.isBeingScreened = false;
      this.parts.onScreened();
    });
    this.pending.add(screened);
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
      else if (this.resume(item, { suspect: trouble.suspect, ...own })) this.parkIfConvicted(item);
    }
  }

  private async examine(delivery: Delivery, isFirstBack: boolean): Promise<void> {
    const { message } = delivery;
    const { strikes } = copyRecordOf(message);
    const known = this.parts.history.take(delivery);
    if (!this.resume(delivery, { ...(strikes !== undefined && { suspect: true, strikes }), ...known })) return;
    const mustCarryStrikes = message.properties.redelivered && (await this.suspect(delivery, known, isFirstBack));
    await this.renewIfDue(delivery, mustCarryStrikes);
    this.parkIfConvicted(delivery);
  }

  /** Takes the message up where its last delivery left off. Returns false if it only waits for that one's parking. */
  private resume(delivery: Delivery, trouble: Trouble): boolean {
    delivery.trouble = trouble;
    if (trouble.attempts !== undefined) delivery.setAttempts(trouble.attempts);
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
    if (!this.parkIfConvicted(delivery))
      this.parts.settler.settle(delivery, { kind: 'requeue', error: new ImmediateRequeueAmqpError() });
  }

  private async renewIfDue(delivery: Delivery, mustCarryStrikes: boolean): Promise<void> {
    const { returns, settler } = this.parts;
    if (delivery.lifetime.isOver || !(mustCarryStrikes || returns.isWorn(delivery.message, 0))) return;
    this.renewals++;
    await settler.renew(delivery);
    this.renewals--;
  }

  private parkIfConvicted(delivery: Delivery): boolean {
    const { verdict, parking } = delivery.trouble ?? {};
    if (!verdict || verdict.isWithdrawn) return false;
    if (!parking) this.parts.settler.settle(delivery, { kind: 'park', error: verdict.error });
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
    if (round === 'again' && !known?.hangs) delivery.note({ suspect: true });
    if (round !== 'unknown' || known) return false;
    // Suspects run one by one and in order, so of those that come back, the first is the one that was running.
    delivery.note({ suspect: true, strikes: strikes === undefined ? 0 : strikes + Number(isFirstBack) });
    return true;
  }
}
