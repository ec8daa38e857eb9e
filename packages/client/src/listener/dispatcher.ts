import type { Outcome } from '../strategies.js';
import { Fifo } from '../support/fifo.js';
import type { Clock } from '../support/time.js';
import type { WorkTracker } from '../support/work-tracker.js';
import type { Delivery } from './delivery.js';
import type { JobSource, TurnObserver } from './intake/backlog.js';
import { Job, type Slot, type SlotUse, type Step } from './job.js';

/** Handlers that never wait would otherwise keep acks, heartbeats and timers from their turn. */
const TIME_SLICE = 10;

export interface DispatcherParts {
  readonly source: JobSource;
  readonly pipe: Step;
  readonly concurrency: number;
  /** Keeps the order by key, where there is one. */
  readonly observer: TurnObserver | undefined;
  readonly clock: Clock;
  readonly work: WorkTracker;
  /** `deliveries` are those that the job began with, and `time` is how long its last call of a handler took. */
  onOutcome(job: Job, outcome: Outcome, deliveries: readonly Delivery[], time: number): void;
}

/** One job, from its admission to its outcome or its loss. */
class Turn implements Slot {
  state: 'queued' | 'running' | 'resting' | 'over' = 'queued';
  /** The slots that it holds. */
  held = 0;
  startedAt = 0;
  /** In the dispatcher's list, which costs far less than a set. */
  place = -1;
  /** Set while it waits for its slots. */
  proceed: (() => void) | undefined = undefined;
  cancelGrace: (() => void) | undefined = undefined;
  private inHand: readonly Delivery[] | undefined = undefined;

  constructor(
    readonly deliveries: readonly Delivery[],
    /** A suspect takes every slot, and so runs alone. */
    readonly slots: number,
    private readonly dispatcher: Dispatcher,
    private readonly clock: Clock,
  ) {}

  rest<T>(deliveries: readonly Delivery[], event: Promise<T>, use?: SlotUse): Promise<T> {
    return this.dispatcher.rest(this, deliveries, event, use);
  }

  handOver(deliveries: readonly Delivery[]): void {
    this.startedAt = this.clock.now();
    if (this.inHand) for (const delivery of this.inHand) delivery.handledSince = undefined;
    for (const delivery of deliveries) delivery.handledSince = this.startedAt;
    this.inHand = deliveries;
  }
}

/** Admits jobs to the pipe in their order, no more than `concurrency` at once. */
export class Dispatcher {
  /** The clock's time at which a job last began or ended. */
  progressAt: number;
  /** How many jobs have come to an outcome. */
  finished = 0;
  private free: number;
  /** Those that have not ended in the call that began them. */
  private readonly turns: Turn[] = [];
  /** Jobs that wait for their slots: one that has just been taken, or any number that have rested. */
  private readonly queued = new Fifo<Turn>();
  private readonly pauses = new Set<{ reason: string }>();
  private isPumping = false;
  private sliceEnd: number | undefined;
  private isYielding = false;

  constructor(private readonly parts: DispatcherParts) {
    this.free = parts.concurrency;
    this.progressAt = parts.clock.now();
  }

  /** Whether no further job could begin now. */
  get isFull(): boolean {
    return this.free === 0 || this.queued.length > 0;
  }

  /** Whether what holds the listener up is a wait that the application has asked for, such as that for a retry. */
  get isResting(): boolean {
    const resting = this.turns.filter((turn) => turn.state === 'resting');
    return resting.some((turn) => turn.held > 0 || !this.isFull);
  }

  get pauseReason(): string | undefined {
    return this.pauses.values().next().value?.reason;
  }

  /** Admits nothing new until the returned function is called. Call `pump` after that. */
  pause(reason: string): () => void {
    const pause = { reason };
    this.pauses.add(pause);
    return (): void => {
      if (this.pauses.delete(pause)) this.progressAt = this.parts.clock.now();
    };
  }

  /** For a listener that is stopping: what exists nowhere else, or has been begun, must be finished. */
  endPauses(): void {
    this.pauses.clear();
  }

  readonly pump = (): void => {
    if (this.isPumping || this.isYielding) return;
    this.isPumping = true;
    for (let turn = this.nextTurn(); turn; turn = this.nextTurn()) {
      this.free -= turn.held = turn.slots;
      if (turn.proceed) turn.proceed();
      else this.begin(turn);
    }
    this.isPumping = false;
  };

  /** Frees the slots of jobs whose deliveries are lost, after the time that `graceOf` gives each to end by itself. */
  dropLost(graceOf: (delivery: Delivery) => number): void {
    for (const turn of [...this.turns]) {
      if (turn.state === 'over' || turn.cancelGrace || !turn.deliveries.every(({ lifetime }) => lifetime.isOver))
        continue;
      const grace = turn.deliveries.reduce((least, each) => Math.min(least, graceOf(each)), Number.POSITIVE_INFINITY);
      if (grace === 0) this.end(turn);
      else turn.cancelGrace = this.parts.clock.schedule(grace, () => this.endAndGoOn(turn));
    }
    this.pump();
  }

  /** For a listener that has stopped. */
  dropAll(): void {
    for (const turn of [...this.turns]) this.end(turn);
  }

  async rest<T>(turn: Turn, deliveries: readonly Delivery[], event: Promise<T>, use?: SlotUse): Promise<T> {
    if (turn.state !== 'running') return event;
    turn.handOver([]);
    this.shift(turn, 'resting');
    // With one slot and no keys, the listener keeps the order of all its messages, and so nothing may pass.
    if (use ? use === 'free' : this.parts.concurrency > 1 || this.parts.observer) {
      this.release(turn);
      for (const delivery of deliveries) delivery.setAside();
      this.pump();
    }
    const result = await event;
    if (turn.held === 0) await this.queueUp(turn);
    if ((turn.state as Turn['state']) === 'over') return result;
    this.shift(turn, 'running');
    turn.handOver(deliveries);
    this.progressAt = turn.startedAt;
    return result;
  }

  private queueUp(turn: Turn): Promise<void> {
    return new Promise((resolve) => {
      if (turn.state === 'over') return resolve();
      turn.proceed = resolve;
      this.queued.push(turn);
      this.pump();
    });
  }

  private nextTurn(): Turn | undefined {
    while (this.queued.peek()?.state === 'over') this.queued.shift();
    if (this.free === 0 || this.isSliceOver()) return undefined;
    const waiting = this.queued.peek();
    if (waiting) return waiting.slots <= this.free ? this.queued.shift() : undefined;
    const deliveries = this.pauses.size === 0 ? this.parts.source.take() : undefined;
    if (!deliveries) return undefined;
    const { concurrency, clock } = this.parts;
    const turn = new Turn(deliveries, deliveries[0]?.trouble?.suspect ? concurrency : 1, this, clock);
    if (turn.slots <= this.free) return turn;
    this.queued.push(turn);
    return undefined;
  }

  /** The event loop may have had turns during a slice. To find out would cost each lone message a turn of its own. */
  private isSliceOver(): boolean {
    this.sliceEnd ??= this.parts.clock.now() + TIME_SLICE;
    if (this.progressAt <= this.sliceEnd) return false;
    this.isYielding = true;
    this.parts.work.of.admitting.begin();
    setImmediate(this.endSlice);
    return true;
  }

  private readonly endSlice = (): void => {
    this.sliceEnd = undefined;
    this.isYielding = false;
    this.pump();
    this.parts.work.of.admitting.end();
  };

  private begin(turn: Turn): void {
    const { deliveries } = turn;
    // One that has waited for its slots may have been given up meanwhile.
    if (deliveries.length === 1 && deliveries[0]?.abandoned) {
      this.release(turn);
      return;
    }
    turn.state = 'running';
    this.parts.work.of.handling.begin();
    this.parts.observer?.began(deliveries);
    turn.handOver(deliveries);
    this.progressAt = turn.startedAt;
    const job = new Job(deliveries, turn);
    const outcome = this.parts.pipe(job);
    if (outcome instanceof Promise) {
      turn.place = this.turns.push(turn) - 1;
      void outcome.then((eventual) => {
        this.finish(turn, job, eventual);
        this.pump();
      });
    } else this.finish(turn, job, outcome);
  }

  private finish(turn: Turn, job: Job, outcome: Outcome): void {
    if (turn.state === 'over') return;
    this.progressAt = this.parts.clock.now();
    this.finished++;
    this.parts.onOutcome(job, outcome, turn.deliveries, this.progressAt - turn.startedAt);
    this.end(turn);
  }

  private endAndGoOn(turn: Turn): void {
    this.end(turn);
    this.pump();
  }

  private end(turn: Turn): void {
    if (turn.state === 'over') return;
    if (turn.place >= 0) this.unlist(turn);
    turn.cancelGrace?.();
    this.release(turn);
    this.parts.work.of[turn.state === 'resting' ? 'waiting' : 'handling'].end();
    turn.state = 'over';
    this.parts.observer?.ended(turn.deliveries);
    turn.proceed?.();
  }

  private unlist({ place }: Turn): void {
    const last = this.turns.pop() as Turn;
    if (last.place === place) return;
    this.turns[place] = last;
    last.place = place;
  }

  private release(turn: Turn): void {
    this.free += turn.held;
    turn.held = 0;
  }

  private shift(turn: Turn, state: 'running' | 'resting'): void {
    turn.state = state;
    if (state === 'resting') this.parts.work.move('handling', 'waiting');
    else this.parts.work.move('waiting', 'handling');
  }
}
