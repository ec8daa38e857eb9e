import { AmqpError } from '../../errors.js';
import { blockedWithin } from '../../support/event-loop.js';
import type { Clock } from '../../support/time.js';
import type { Delivery } from '../delivery.js';
import type { FailureLog } from '../failure-log.js';
import type { History } from './history.js';

/** Once may have been the fault of something else. */
const TIMES_BEFORE_PARKING = 2;
/** How long after a block the connection may turn out to be lost for it. */
const AFTERMATH = 10_000;

const seconds = (milliseconds: number): string => `${(milliseconds / 1000).toFixed(1)} s`;

function areTwins({ message: one }: Delivery, { message: other }: Delivery): boolean {
  const { messageId } = one.properties;
  return messageId !== undefined && messageId === other.properties.messageId && one.body.equals(other.body);
}

/** Finds the messages whose handlers have cost the listener its channel, and remembers the rest as innocent. */
export class Blame {
  /** Of the latest connection, in milliseconds. 0 is off. */
  heartbeat = 0;

  constructor(
    private readonly history: History,
    private readonly isBatch: boolean,
    private readonly clock: Clock,
    private readonly log: FailureLog,
  ) {}

  /**
   * The broker has taken `held` back, after `ackTimeout` if that was the reason. Returns those that have hung. Under an
   * alarm, a handler may only be waiting for a send.
   */
  lost(held: readonly Delivery[], ackTimeout: number | undefined, isAlarm: boolean): Set<Delivery> {
    const hung = new Set<Delivery>();
    for (const delivery of held) {
      for (const each of delivery.items ?? [delivery]) {
        if (each.settled || each.handledSince === undefined) continue;
        const time = this.clock.now() - each.handledSince;
        if (ackTimeout === undefined) this.noteBlock(each, Math.min(time, AFTERMATH));
        // It may have waited for a good part of the time, behind others.
        else if (time >= ackTimeout / 2) hung.add(isAlarm ? each : this.noteHang(each, ackTimeout));
      }
    }
    for (const delivery of held) {
      // Duplicates of a hanging message would otherwise each take two ack timeouts of their own.
      const hasHungTwin = !isAlarm && !hung.has(delivery) && [...hung].some((each) => areTwins(each, delivery));
      if (hasHungTwin) this.noteHang(delivery, ackTimeout as number);
      this.history.remember(delivery);
    }
    return hung;
  }

  /**
   * Call this before the outcome is settled. A handler that has blocked the event loop is done, and its message is
   * acknowledged into the void, before the loss of the connection can be noticed.
   */
  finished(deliveries: readonly Delivery[], time: number): void {
    if (time < this.heartbeat || this.heartbeat === 0) return;
    for (const delivery of deliveries) {
      const isBlamed = !delivery.lifetime.isOver && this.noteBlock(delivery, time);
      if (isBlamed) this.history.remember(delivery.whole ?? delivery);
    }
  }

  private noteHang(delivery: Delivery, ackTimeout: number): Delivery {
    const { hangs = 0, unbatched } = delivery.trouble ?? {};
    if (this.isBatch && !unbatched) delivery.note({ unbatched: true });
    else if (hangs + 1 < TIMES_BEFORE_PARKING) delivery.note({ hangs: hangs + 1, suspect: false });
    else {
      const message = `The handler did not settle the message within the broker's ack timeout of ${ackTimeout} ms, twice.`;
      delivery.note({ verdict: { error: new AmqpError('HANDLER_HUNG', message) } });
    }
    return delivery;
  }

  /** Every call that was under way is a suspect. A suspect's call is timed, which shows whether the next block is its own. */
  private noteBlock(delivery: Delivery, period: number): boolean {
    const length = blockedWithin(period);
    if (length < this.heartbeat || this.heartbeat === 0) return false;
    const what = `blocked the event loop for ${seconds(length)}, past the heartbeat of ${seconds(this.heartbeat)}`;
    const cure = 'Move the work to a worker thread, or raise the heartbeat.';
    this.log.log(
      'warn',
      delivery,
      `had a message in hand when something ${what}. The broker may drop the connection for that. ${cure}`,
    );
    const message = `The handler ${what}, and so lost the connection, twice. Its work may be done. ${cure}`;
    const { spannedBlock, ownBlock = 0 } = delivery.trouble ?? {};
    if (spannedBlock && ownBlock >= this.heartbeat)
      delivery.note({ verdict: { error: new AmqpError('EVENT_LOOP_BLOCKED', message) } });
    delivery.note({ spannedBlock: true, suspect: true, ownBlock: 0 });
    // The same block must not count again, when the call ends or when its delivery is lost.
    delivery.handledSince = undefined;
    return true;
  }
}
