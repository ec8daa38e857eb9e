/** Counts work in progress, so that a shutdown can wait for it. */
export class Activity {
  private running = 0;
  private waiters: (() => void)[] = [];

  get count(): number {
    return this.running;
  }

  begin(): void {
    this.running++;
  }

  readonly end = (): void => {
    if (--this.running > 0 || this.waiters.length === 0) return;
    for (const wake of this.waiters.splice(0)) wake();
  };

  track<T>(work: Promise<T>): Promise<T> {
    this.begin();
    return work.finally(this.end);
  }

  async idle(): Promise<void> {
    while (this.running > 0) await new Promise<void>((resolve) => this.waiters.push(resolve));
  }
}
