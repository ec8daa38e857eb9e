/** RabbitMQ looks for expired quorum queues this often, so one may outlive its time by as much. */
const EXPIRY_TICK = 5000;
const SHORTEST_PERIOD = 500;
/** A policy that is set later, and so has not yet shown itself, is outrun if it allows twice this. */
const LONGEST_PERIOD = 60_000;

/**
 * Tells how often queues must be used to outrun an `expires` policy, which cannot be read over AMQP. A queue that
 * nobody uses, the canary, shows that no policy is shorter than its life.
 */
export class ExpiryWatch {
  hasLooked = false;
  /** Whether the canary has gone, so that there is nothing more to learn. */
  isSettled = false;
  private since: number | undefined;
  private life = 0;

  /** For how long a queue can go unused, with room to spare. Where the canary was never there, nothing is known. */
  get safeTime(): number {
    if (this.isSettled && this.since === undefined) return Number.POSITIVE_INFINITY;
    return Math.max((this.life - EXPIRY_TICK) / 2, SHORTEST_PERIOD);
  }

  get period(): number {
    return Math.min(this.safeTime, LONGEST_PERIOD);
  }

  observe(isThere: boolean, now: number): void {
    this.hasLooked = true;
    this.isSettled = !isThere;
    if (!isThere) return;
    this.since ??= now;
    this.life = now - this.since;
  }
}
