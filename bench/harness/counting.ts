export function expectCount(what: string, actual: number, expected: number): void {
  if (actual !== expected) throw new Error(`Counted ${actual} ${what}, but expected ${expected}.`);
}

/** The nearest-rank percentile, for a `fraction` from 0 to 1. */
export function percentile(values: ArrayLike<number>, fraction: number): number {
  const sorted = Float64Array.from(values).sort();
  return sorted[Math.max(0, Math.ceil(fraction * sorted.length) - 1)] ?? Number.NaN;
}

/** Counts messages up to a known number, and times them from the first to the last. */
export class Tally {
  /** Resolves with messages a second when the last one is counted. */
  readonly rate: Promise<number>;
  count = 0;
  private started = 0;
  private finish!: (rate: number) => void;

  constructor(private readonly expected: number) {
    this.rate = new Promise((resolve) => {
      this.finish = resolve;
    });
  }

  add(): void {
    if (++this.count === 1) this.started = performance.now();
    if (this.count === this.expected) this.finish(((this.count - 1) * 1000) / (performance.now() - this.started));
    if (this.count > this.expected) expectCount('messages', this.count, this.expected);
  }
}
