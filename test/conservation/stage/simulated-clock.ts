/** A clock that moves only when it is told to. */
export class SimulatedClock {
  private time = Date.UTC(2030, 0, 1);
  private readonly timers = new Set<{ due: number; task: () => void }>();

  now(): number {
    return this.time;
  }

  schedule(delay: number, task: () => void): () => void {
    const timer = { due: this.time + Math.max(0, delay), task };
    this.timers.add(timer);
    return () => void this.timers.delete(timer);
  }

  /** Moves to the next timer, or to `limit` if that comes first, and runs what is due. */
  step(limit: number): void {
    let next = limit;
    for (const { due } of this.timers) next = Math.min(next, due);
    this.time = next;
    for (const timer of [...this.timers]) if (timer.due <= next && this.timers.delete(timer)) timer.task();
  }
}
