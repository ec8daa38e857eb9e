import type { Activity } from '../../support/activity.js';
import { Fifo } from '../../support/fifo.js';
import type { Delivery } from '../delivery.js';
import type { JobSource, TurnObserver } from '../intake/backlog.js';
import type { Keyed, ReadKey } from './keys.js';

/** The messages of one key that the listener holds. It exists only while there are any. */
export class Lane {
  /** Those that have had their turn and are not done. Only a batch has more than one. */
  holders: Delivery[] = [];
  waiting: Fifo<Delivery> | undefined = undefined;
  /** Holders that are to have another turn, before any that wait. */
  returned: Set<Delivery> | undefined = undefined;
  /** Its holders are in a batch that has yet to begin. */
  isGathering = false;
  isInTurn = false;
  isReady = false;
  /** For the breaker, while its latest message has proved bad: the call at which that first failed. */
  badSince: number | undefined = undefined;

  constructor(readonly key: string) {}
}

export interface LanesParts {
  readonly backlog: JobSource;
  readonly readKey: ReadKey;
  readonly isBatch: boolean;
  /** How many payloads may be validated at once. */
  readonly concurrency: number;
  /** Whether the first attempt may have the payload that gave the key. */
  readonly reusesPayload: boolean;
  readonly admitting: Activity;
  onUnreadable(delivery: Delivery, error: unknown): void;
  /** Called, from anywhere, when a message that had to wait may go on. */
  onReady(): void;
}

/** A message that is being parked is not coming to a handler again. */
const isDone = ({ settled, lifetime, trouble }: Delivery): boolean =>
  settled || lifetime.isOver || trouble?.verdict !== undefined;

/** Lets one message of each key through at a time, in their order. Those that wait take no slot. */
export class Lanes implements JobSource, TurnObserver {
  private readonly byKey = new Map<string, Lane>();
  private readonly ready = new Fifo<Lane>();
  /** Nothing may overtake a message while its payload is validated. */
  private readonly reading = new Fifo<{ delivery: Delivery; keyed?: Keyed }>();
  private prefersNew = false;

  constructor(private readonly parts: LanesParts) {}

  get hasWaiting(): boolean {
    return this.reading.length > 0 || [...this.byKey.values()].some(({ waiting }) => waiting?.length);
  }

  /** Those that have waited and new ones take turns, so that a few busy keys do not keep all the slots. */
  take(): readonly Delivery[] | undefined {
    this.prefersNew = !this.prefersNew;
    const next = this.prefersNew ? (this.takeNew() ?? this.takeWaiting()) : (this.takeWaiting() ?? this.takeNew());
    return next && [next];
  }

  began(deliveries: readonly Delivery[]): void {
    for (const { lane } of deliveries) {
      (lane as Lane).isGathering = false;
      (lane as Lane).isInTurn = true;
    }
  }

  ended(deliveries: readonly Delivery[]): void {
    for (const delivery of deliveries) {
      const lane = delivery.lane as Lane;
      lane.isInTurn = false;
      if (!isDone(delivery) && !lane.returned?.has(delivery)) delivery.whenSettled(() => this.reviewAndGoOn(lane));
    }
    for (const { lane } of deliveries) this.review(lane as Lane);
  }

  /** Gives messages another turn, in their places. */
  readonly putBack = (deliveries: readonly Delivery[]): void => {
    for (const delivery of deliveries) {
      const lane = delivery.lane as Lane;
      lane.returned ??= new Set();
      lane.returned.add(delivery);
    }
    for (const { lane } of deliveries) this.reviewAndGoOn(lane as Lane);
  };

  /** A key whose handler still runs stays taken, so that the message does not meet itself when it comes again. */
  dropLost(): void {
    for (const lane of this.byKey.values()) {
      lane.waiting?.prepend(lane.waiting.clear().filter((delivery) => !isDone(delivery)));
      this.review(lane);
    }
  }

  private takeNew(): Delivery | undefined {
    const { backlog, readKey, concurrency } = this.parts;
    const { reading } = this;
    for (;;) {
      const oldest = reading.peek();
      if (oldest?.keyed) {
        reading.shift();
        if (this.admit(oldest.delivery, oldest.keyed)) return oldest.delivery;
        continue;
      }
      const delivery = reading.length < concurrency ? backlog.take()?.[0] : undefined;
      if (!delivery) return undefined;
      const keyed = readKey(delivery.content, delivery.lifetime);
      if (keyed instanceof Promise) this.readLater(delivery, keyed);
      else if (oldest) reading.push({ delivery, keyed });
      else if (this.admit(delivery, keyed)) return delivery;
    }
  }

  private readLater(delivery: Delivery, keyed: Promise<Keyed>): void {
    const read: { delivery: Delivery; keyed?: Keyed } = { delivery };
    this.reading.push(read);
    const done = keyed.then((result) => {
      read.keyed = result;
      this.parts.onReady();
    });
    void this.parts.admitting.track(done);
  }

  private admit(delivery: Delivery, keyed: Keyed): boolean {
    if (delivery.abandoned) return false;
    if (keyed.error) this.parts.onUnreadable(delivery, keyed.error);
    return !keyed.error && this.join(delivery, keyed);
  }

  /** Returns whether the message has its turn at once. */
  private join(delivery: Delivery, keyed: Keyed): boolean {
    const known = this.byKey.get(keyed.key);
    const lane = known ?? new Lane(keyed.key);
    delivery.lane = lane;
    if (!known) this.byKey.set(lane.key, lane);
    else if (lane.waiting?.length || !this.mayHold(lane, delivery)) {
      lane.waiting ??= new Fifo();
      lane.waiting.push(delivery);
      delivery.setAside();
      return false;
    }
    if (this.parts.reusesPayload && keyed.invoker) delivery.converted = keyed;
    this.hold(lane, delivery);
    return true;
  }

  private takeWaiting(): Delivery | undefined {
    for (let lane = this.ready.peek(); lane; lane = this.ready.peek()) {
      const next = lane.waiting?.peek();
      if (next && !next.abandoned && this.mayHold(lane, next)) {
        lane.waiting?.shift();
        this.hold(lane, next);
        if (!lane.isGathering) this.unready(lane);
        return next;
      }
      this.unready(lane);
      if (!next) this.review(lane);
    }
    return undefined;
  }

  private mayHold(lane: Lane, delivery: Delivery): boolean {
    return !lane.isInTurn && (lane.holders.length === 0 || (lane.isGathering && !delivery.goesAlone));
  }

  private hold(lane: Lane, delivery: Delivery): void {
    lane.holders.push(delivery);
    lane.isGathering = this.parts.isBatch && !delivery.goesAlone;
  }

  private unready(lane: Lane): void {
    this.ready.shift();
    lane.isReady = false;
  }

  private reviewAndGoOn(lane: Lane): void {
    this.review(lane);
    this.parts.onReady();
  }

  private review(lane: Lane): void {
    if (lane.isInTurn) return;
    const { returned, holders } = lane;
    if (holders.some((holder) => !isDone(holder) && !returned?.has(holder))) return;
    if (returned) {
      lane.waiting ??= new Fifo();
      lane.waiting.prepend(holders.filter((holder) => !isDone(holder)));
      lane.returned = undefined;
    }
    holders.length = 0;
    lane.isGathering = false;
    if (!lane.waiting?.length) {
      if (this.byKey.get(lane.key) === lane) this.byKey.delete(lane.key);
    } else if (!lane.isReady) {
      lane.isReady = true;
      this.ready.push(lane);
    }
  }
}
