/** RabbitMQ looks for expired quorum queues this often, so one may outlive its time by as much. */
const EXPIRY_TICK = 5000;
const SHORTEST_PERIOD = 500;
/** A policy that is set later, and so has not yet shown itself, is outrun if it allows twice this. */
const LONGEST_PERIOD = 60_000;

/**
 * Tells how often queues must be used to outrun an `expires` policy, which cannot be read over AMQP. A queue that
 * nobody uses shows that no policy is shorter than its life.
 */
export class ExpiryWatch {
  /** Whether the unused queue has gone, so that there is nothing more to learn. */
  hasSeenExpiry = false;
  private since: number | undefined;
  private life = 0;

  /** Where the queue was never there, nothing is known, and nothing can be done about it. */
  get period(): number {
    if (this.hasSeenExpiry && this.since === undefined) return LONGEST_PERIOD;
    return Math.min(Math.max((this.life - EXPIRY_TICK) / 2, SHORTEST_PERIOD), LONGEST_PERIOD);
  }

  observe(isThere: boolean, now: number): void {
    this.hasSeenExpiry = !isThere;
    if (!isThere) return;
    this.since ??= now;
    this.life = now - this.since;
  }
}
