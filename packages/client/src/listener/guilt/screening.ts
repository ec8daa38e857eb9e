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
      else this.resume(item, { suspect: trouble.suspect, ...own });
    }
  }

  private async examine(delivery: Delivery, isFirstBack: boolean): Promise<void> {
    const { history, returns, settler } = this.parts;
    const { message } = delivery;
    const { strikes } = copyRecordOf(message);
    const known = history.take(delivery);
    if (!this.resume(delivery, { ...(strikes !== undefined && { suspect: true, strikes }), ...known })) return;
    const mustCarryStrikes = !known && message.properties.redelivered && (await this.suspect(delivery, isFirstBack));
    if (delivery.lifetime.isOver) return;
    if (!mustCarryStrikes && !returns.isWorn(message, 0)) return;
    this.renewals++;
    await settler.renew(delivery);
    this.renewals--;
  }

  /** Takes the message up where its last delivery left off. Returns whether it is still to be handled. */
  private resume(delivery: Delivery, trouble: Trouble): boolean {
    const { settler } = this.parts;
    delivery.trouble = trouble;
    if (trouble.attempts !== undefined) delivery.setAttempts(trouble.attempts);
    if (trouble.parking) settler.follow(delivery, trouble.parking);
    else if (trouble.verdict) settler.settle(delivery, { kind: 'park', error: trouble.verdict });
    else return true;
    return false;
  }

  /**
   * For a message that has come back from another process. The second time, it becomes a suspect. Resolves to true
   * where there can be no marker, so that only a copy can say so.
   */
  private async suspect(delivery: Delivery, isFirstBack: boolean): Promise<boolean> {
    const returns = returnsOf(delivery.message);
    const { strikes } = copyRecordOf(delivery.message);
    delivery.note({ cameFromElsewhere: true });
    // A worn message has no time to lose, and its copy says that it is a suspect.
    if (this.parts.returns.isWorn(delivery.message, 0)) delivery.note({ suspect: true });
    if (returns > 0 && (strikes === undefined || this.parts.returns.isWorn(delivery.message, 0))) return false;
    const round = await this.parts.redeliveries.get(delivery.queue)?.enter();
    if (round === 'again') delivery.note({ suspect: true });
    if (round !== 'unknown') return false;
    // Suspects run one by one and in order, so of those that come back, the first is the one that was running.
    delivery.note({ suspect: true, strikes: strikes === undefined ? 0 : strikes + Number(isFirstBack) });
    return true;
  }
}
