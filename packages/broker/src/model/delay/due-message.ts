import type { Entry } from '../entry.js';
import type { Message } from '../message.js';
import type { Queue } from '../queue/queue.js';
import { RoomLine, type RoomWaiter } from '../queue/room-line.js';
import type { Destination } from '../routing.js';
import { withDelayNegated } from './delay-header.js';
import type { Delays } from './delays.js';

/** A message whose delay is over, until every queue that it is routed to has it, or it is parked. */
export class DueMessage implements RoomWaiter {
  /** The full queues in whose lines it stands. */
  awaited: readonly Queue[] = [];
  private arrived = false;
  /** Why it is to be parked, once no other queue is awaited. */
  private problem: string | undefined = undefined;
  private parking = false;

  constructor(
    private readonly delays: Delays,
    readonly entry: Entry,
  ) {}

  route(): void {
    const { exchange } = this.delays;
    const message = this.released();
    let destinations: Destination[];
    try {
      destinations = exchange.vhost.routing.route(exchange, message, 'delay');
    } catch (error) {
      exchange.vhost.model.report(error);
      this.park(`Exchange '${exchange.name}' failed to route the message when its delay ended.`);
      return;
    }
    if (destinations.length === 0) {
      this.problem = `No queue was bound to exchange '${exchange.name}' for routing key '${message.routingKey}' when the delay ended.`;
    }
    const open = destinations.filter((to) => to.kind !== 'queue' || !this.queuesUpAt(to as Queue));
    if (open.length > 0 || destinations.length === 0) this.deliver(message, open);
    this.conclude();
  }

  park(problem: string): void {
    this.problem = problem;
    this.parking = true;
    if (!this.queuesUpAt(this.delays.exchange.vhost.undelivered.parkingQueue())) this.keep();
  }

  cancel(): void {
    this.awaited = [];
  }

  waitsFor(queue: Queue): boolean {
    const { bodySize } = this.entry;
    return (
      this.awaited.includes(queue) && queue.isFullFor(bodySize) && (this.parking || !queue.isTooSmallFor(bodySize))
    );
  }

  called(queue: Queue): void {
    if (!this.awaited.includes(queue)) return;
    this.awaited = this.awaited.filter((other) => other !== queue);
    if (!this.parking) this.enter(queue);
    else if (queue.deleted) this.park(this.problem as string);
    else this.keep();
  }

  private enter(queue: Queue): void {
    if (queue.deleted) {
      if (!this.arrived && this.awaited.length === 0) {
        this.problem ??= `Queue '${queue.name}' was deleted while the message waited for room in it.`;
      }
    } else if (queue.isFullFor(this.entry.bodySize)) {
      this.problem = `The message is larger than all that queue '${queue.name}' may hold.`;
    } else this.deliver(this.released(), [queue]);
    this.conclude();
  }

  /** Joins the queue's line if it is full, or if others wait for it already. Returns whether it has. */
  private queuesUpAt(queue: Queue): boolean {
    if (!queue.roomLine && !queue.isFullFor(this.entry.bodySize)) return false;
    this.awaited = [...this.awaited, queue];
    queue.roomLine ??= new RoomLine(queue);
    queue.roomLine.join(this);
    this.delays.holdOver(this);
    return true;
  }

  private released(): Message {
    return withDelayNegated(this.delays.messageOf(this.entry));
  }

  private deliver(message: Message, destinations: readonly Destination[]): void {
    const { exchange } = this.delays;
    exchange.vhost.deliver(exchange, message, destinations, 'delay');
    this.arrived ||= destinations.length > 0;
  }

  private conclude(): void {
    if (this.awaited.length > 0) return;
    if (this.problem === undefined) this.delays.remove(this.entry);
    else this.park(this.problem);
  }

  private keep(): void {
    const { delays, entry } = this;
    delays.exchange.vhost.undelivered.keep(delays.name, delays.messageOf(entry), this.problem as string);
    delays.remove(entry);
  }
}
