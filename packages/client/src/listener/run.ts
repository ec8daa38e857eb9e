import { inspect } from 'node:util';
import { AmqpError } from '../errors.js';
import { copyRecordOf } from '../parking/copy-record.js';
import { watchEventLoop } from '../support/event-loop.js';
import { Deadline, goodbyeTimeout, within } from '../support/time.js';
import { WorkTracker } from '../support/work-tracker.js';
import { type Assembly, assemble, type ListenerParts, type ListenerPlan } from './assembly.js';
import type { Delivery } from './delivery.js';
import { noteListenerStart } from './guilt/trial-lock.js';
import { watchForUncaught } from './guilt/uncaught.js';
import { Lifetime } from './lifetime.js';
import type { ListenerStatus } from './status.js';

/** All that one `start` of a listener sets going. A handler that outlives its `stop` takes nothing from the next run. */
export class Run {
  phase: 'starting' | 'running' | 'stopping' = 'starting';
  /** The earliest that any `stop` has asked for. */
  private readonly deadline = new Deadline();
  private readonly work = new WorkTracker();
  private readonly lifetime = new Lifetime();
  private readonly parts: Assembly;
  private readonly cleanUps: (() => void)[] = [];
  private readonly hasThrown = watchForUncaught();
  private cancelled: Promise<unknown> | undefined;

  constructor(
    private readonly plan: ListenerPlan,
    private readonly shared: ListenerParts,
  ) {
    this.parts = assemble(plan, shared, this.work, this.lifetime);
  }

  get status(): Omit<ListenerStatus, 'id' | 'queues'> {
    const active = this.work.count('handling', 'settling');
    const { statusReader, breaker } = this.parts;
    if (this.phase !== 'running') return { active, state: this.phase };
    return { active, ...statusReader.read(), ...(breaker && { breaker: breaker.state }) };
  }

  /** For a listener that was paused. */
  resume(): void {
    this.parts.goOn();
  }

  /** Resolves once it consumes from all its queues, or has been told to stop. */
  async start(): Promise<void> {
    const { shared } = this;
    const { intake, parker } = this.parts;
    const lookAround = (): void => {
      parker.setPendingAside();
      intake.review();
    };
    noteListenerStart();
    this.plan.history.forgetAttempts();
    this.cleanUps.push(
      shared.work.include(this.work),
      shared.returns.onBlocked(lookAround),
      watchEventLoop(() => {
        lookAround();
        intake.tick();
      }),
    );
    await this.deadline.meets(intake.start());
    shared.delays.listensTo(this.plan.queues);
    if (this.phase === 'starting') this.phase = 'running';
  }

  /** Ends intake at once. `deadline` is on the scale of `performance.now()`. */
  cancel(deadline: number): Promise<unknown> {
    this.deadline.noLaterThan(deadline);
    this.phase = 'stopping';
    this.lifetime.windDown();
    this.cancelled ??= this.parts.intake.cancel();
    this.parts.breaker?.stop();
    this.parts.dispatcher.endPauses();
    this.parts.dispatcher.pump();
    return this.cancelled;
  }

  async finish(at: number): Promise<void> {
    const { deadline } = this;
    const { intake, dispatcher, markers } = this.parts;
    const { listenerId, settings } = this.plan;
    const cancelled = this.cancel(at);
    // Without acks, what is still on its way exists nowhere else.
    if (settings.ackMode === 'none') await deadline.meets(cancelled);
    if (await deadline.meets(this.work.idle())) await deadline.meets(cancelled.then(() => this.spareWorn()));
    if (this.status.active > 0) {
      this.shared.logger.warn({ listenerId }, `Listener ${listenerId} stopped with handlers still running`);
    }
    const reason = new AmqpError('SHUTDOWN', 'The listener stopped before the handler had finished.');
    const closed = intake.close(reason, this.hasThrown() && this.work.count('handling') > 0);
    this.lifetime.end(reason);
    dispatcher.dropAll();
    await within(
      goodbyeTimeout(deadline.at),
      closed.then(() => markers.removed()),
    );
    deadline.dispose();
    for (const cleanUp of this.cleanUps) cleanUp();
  }

  /** A service that logs its listener would otherwise print the password, by way of the connection. */
  [inspect.custom](): string {
    return `[${this.phase}]`;
  }

  /** One that cannot be renewed, and that would be parked when it next came back, is handled after all. */
  private async spareWorn(): Promise<void> {
    const { intake, backlog, dispatcher } = this.parts;
    await this.renewWorn();
    for (const delivery of intake.held) if (delivery.mustFinish) backlog.push(delivery);
    dispatcher.pump();
    await this.work.idle();
  }

  /** A stop counts as a return on a quorum queue. And where there are no markers, a suspect's return counts as a death. */
  private renewWorn(): Promise<unknown> {
    const { returns } = this.shared;
    // The process that gets it next can renew it and keep its key in order, where this one cannot.
    const canWait = ({ message }: Delivery): boolean =>
      this.plan.settings.orderBy !== undefined && !returns.isWorn(message, 0) && returns.declaredLimit(message) !== 0;
    const isDue = (delivery: Delivery): boolean =>
      (returns.isWorn(delivery.message, 1) && !canWait(delivery)) ||
      copyRecordOf(delivery.message).strikes !== undefined;
    const renew = (delivery: Delivery): Promise<void> => this.parts.settler.renew(delivery);
    return Promise.all(
      this.parts.intake.consumers.map((each) => each.gatherAcks(Promise.all(each.held.filter(isDue).map(renew)))),
    );
  }
}
