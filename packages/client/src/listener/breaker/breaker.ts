import { messageOf, RetryAfterError } from '../../errors.js';
import type { BreakerState, RabbitEvents } from '../../events.js';
import type { Logger } from '../../logger.js';
import type { BreakerSettings } from '../../options/types.js';
import type { Clock } from '../../support/time.js';
import type { Delivery } from '../delivery.js';
import { Evidence, type Opening } from './evidence.js';
import { Prober } from './prober.js';
import { type Summons, WaitingRoom } from './waiting-room.js';

export interface BreakerParts {
  readonly listenerId: string;
  readonly settings: BreakerSettings;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly events: RabbitEvents;
  /** Called when the listener should take more messages. */
  onWantsMore(): void;
}

interface Outage {
  readonly opening: Opening;
  readonly prober: Prober;
  /** Only a call that began later shows that it is over. */
  readonly firstCall: number;
}

/** Stops a listener whose failures run across different messages, and lets it go on once one succeeds. */
export class Breaker {
  readonly evidence = new Evidence();
  state: BreakerState = 'closed';
  private readonly room = new WaitingRoom();
  private outage: Outage | undefined;
  private error: unknown;

  constructor(private readonly parts: BreakerParts) {}

  get isClosed(): boolean {
    return this.outage === undefined;
  }

  get admits(): boolean {
    return this.outage?.prober.hasRoom ?? true;
  }

  /** Whether it needs another message to compare with, however many the listener holds. */
  get wantsMore(): boolean {
    return this.outage ? this.outage.prober.hasRoom : this.room.size > 0;
  }

  get reason(): string | undefined {
    return this.outage && `its breaker is open, since different messages fail: ${messageOf(this.error)}`;
  }

  succeeded(delivery: Delivery, call: number): void {
    const { outage, evidence, room } = this;
    evidence.succeeded(delivery, call);
    if (outage && call > outage.firstCall) this.close('a message has succeeded');
    else if (!outage && room.size > 0) {
      for (const waiter of room.inOrder) if (this.isOwnFault(waiter.delivery)) waiter.summon('go');
    }
  }

  /** Returns whether the failure may be that of an outage, so that the message is better kept. */
  failed(delivery: Delivery, call: number, error: unknown, isLast: boolean): boolean {
    const { evidence, room } = this;
    this.error = error;
    const { settings, clock } = this.parts;
    const failing = evidence.failed(delivery, call, this.outage?.opening);
    // It neither opens the breaker again nor spends attempts, until a success or another failure shows which it is.
    if (evidence.isExpected(failing)) {
      failing.waitsUntil = clock.now() + settings.patience;
      return true;
    }
    // Where a message would otherwise be parked, two are enough.
    if (!this.outage && evidence.run >= (isLast || room.size > 0 ? 2 : settings.threshold)) this.open();
    if (error instanceof RetryAfterError) this.outage?.prober.keepQuiet(error.delay);
    if (this.outage || !isLast) return this.outage !== undefined;
    if (evidence.isOwnFault(failing)) {
      evidence.provedBad(delivery, failing);
      return false;
    }
    failing.waitsUntil ??= clock.now() + settings.patience;
    return clock.now() < failing.waitsUntil;
  }

  /** While it is closed, a message waits here for another to succeed, but no longer than the `patience`. */
  wait(deliveries: readonly Delivery[], place: number): Promise<Summons> {
    const { waiter, summoned } = this.room.enter(deliveries, place);
    if (this.outage) {
      this.outage.prober.goOn();
      return summoned;
    }
    const { clock } = this.parts;
    const patience = (waiter.delivery.trouble?.failing?.waitsUntil ?? 0) - clock.now();
    const cancel = clock.schedule(Math.max(0, Math.ceil(patience)), () => this.isClosed && waiter.summon('go'));
    void summoned.then(cancel);
    this.parts.onWantsMore();
    return summoned;
  }

  probed(isTelling: boolean): void {
    this.outage?.prober.probed(isTelling);
  }

  stop(): void {
    this.outage?.prober.stop();
  }

  private isOwnFault({ trouble }: Delivery): boolean {
    return trouble?.failing !== undefined && this.evidence.isOwnFault(trouble.failing);
  }

  private open(): void {
    const { evidence, room } = this;
    const { settings, clock, logger, listenerId, onWantsMore: onReach } = this.parts;
    const { run } = evidence;
    const prober = new Prober(
      {
        ...{ settings, room, clock, onReach },
        onRound: () => this.announce('half-open'),
        onRest: (delay: number) => this.announce('open', delay),
        onGiveUp: (): void => {
          evidence.giveUp(room.inOrder.flatMap(({ deliveries }) => deliveries));
          this.close(`it has been open for ${settings.giveUpAfter} ms`);
        },
      },
      run,
    );
    this.outage = { opening: evidence.open(), prober, firstCall: evidence.nextCall() };
    logger.warn({ err: this.error, listenerId }, `Listener ${listenerId} waits: ${this.reason}`);
    this.announce('open', prober.nextRoundIn);
  }

  private close(why: string): void {
    const { opening, prober } = this.outage as Outage;
    const { logger, listenerId } = this.parts;
    prober.stop();
    this.outage = this.error = undefined;
    for (const waiter of this.room.inOrder) {
      for (const delivery of waiter.deliveries) this.evidence.skipped(delivery, opening);
      waiter.summon('go');
    }
    logger.info({ listenerId }, `Listener ${listenerId} has closed its breaker, since ${why}`);
    this.announce('closed');
    this.parts.onWantsMore();
  }

  private announce(state: BreakerState, delay?: number): void {
    if (state === this.state) return;
    this.state = state;
    this.parts.events.announce('breaker', { listenerId: this.parts.listenerId, state, error: this.error, delay });
  }
}
