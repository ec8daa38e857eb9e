/** A clock that moves only when it is told to. */
export class SimulatedClock {
  private readonly timers = new Set<{ due: number; task: () => void }>();

  constructor(private time: number) {}

  now(): number {
    return this.time;
  }

  schedule(delay: number, task: () => void): () => void {
    const timer = { due: this.time + Math.max(0, delay), task };
    this.timers.add(timer);
    return () => void this.timers.delete(timer);
  }

  get timeToNext(): number {
    let next = Number.POSITIVE_INFINITY;
    for (const { due } of this.timers) next = Math.min(next, due);
    return next - this.time;
  }

  advance(time: number): void {
    this.time += time;
  }

  /** Returns whether any timer was due. */
  runDue(): boolean {
    const due = [...this.timers].filter((timer) => timer.due <= this.time);
    for (const timer of due) if (this.timers.delete(timer)) timer.task();
    return due.length > 0;
  }
}
