/** Milliseconds between samples. */
export const PERIOD = 2000;

export const MINUTE = 60_000 / PERIOD;
export const HOUR = 60 * MINUTE;
const WATCHED = 10 * MINUTE;

/** How far back and how finely history is wanted, in seconds. */
export interface Range {
  age: number;
  increment: number;
}

export interface Details {
  rate: number;
  avg?: number;
  avg_rate?: number;
  samples?: { sample: number; timestamp: number }[];
}

interface History {
  /** Only the ticks at which something changed, oldest first, so an idle object costs next to nothing. */
  readonly changes: { tick: number; values: number[] }[];
  keep: number;
  /** What came before this tick has been forgotten. */
  since: number;
}

/** When the samples were taken. */
export class Ticks {
  latest = -1;
  private readonly times: number[] = [];

  advance(now: number): void {
    this.times[++this.latest % (HOUR + 1)] = now;
  }

  timeOf(tick: number): number {
    return this.times[tick % (HOUR + 1)] as number;
  }
}

/** The recent past of some numbers that each object of one kind has. The model only counts; rates are made here. */
export class Sampler<T extends object, Name extends string> {
  readonly names: Name[];
  private readonly readers: ((item: T) => number)[];
  private readonly histories = new WeakMap<T, History>();

  /** `keep` is in ticks. */
  constructor(
    private readonly ticks: Ticks,
    readonly measures: Readonly<Record<Name, (item: T) => number>>,
    private readonly keep: number = MINUTE,
  ) {
    this.names = Object.keys(measures) as Name[];
    this.readers = Object.values(measures);
  }

  sample(items: Iterable<T>): void {
    const tick = this.ticks.latest;
    for (const item of items) {
      let history = this.histories.get(item);
      const last = history?.changes.at(-1)?.values;
      if (this.readers.every((read, index) => read(item) === (last?.[index] ?? 0))) continue;
      history ??= this.historyOf(item);
      const { changes, keep } = history;
      changes.push({ tick, values: this.readers.map((read) => read(item)) });
      while ((changes[1]?.tick ?? tick) <= tick - keep) {
        changes.shift();
        history.since = changes[0]?.tick ?? tick;
      }
    }
  }

  /** For an object that did not start from zero at its first sample. */
  startNow(item: T): void {
    this.sample([item]);
    this.historyOf(item).since = this.ticks.latest;
  }

  /** The change a second over the last period. */
  rate(item: T, name: Name): number {
    const { ticks } = this;
    const history = this.histories.get(item);
    const last = history?.changes.at(-1);
    if (!history || last?.tick !== ticks.latest || last.tick === history.since) return 0;
    const index = this.names.indexOf(name);
    const change = (last.values[index] as number) - (history.changes.at(-2)?.values[index] ?? 0);
    return perSecond(change, ticks.timeOf(last.tick) - ticks.timeOf(last.tick - 1));
  }

  isIdle(item: T): boolean {
    return this.readers.every((read) => read(item) === 0);
  }

  details(item: T, name: Name, range: Range | undefined): Details {
    const rate = this.rate(item, name);
    if (!range) return { rate };
    const history = this.historyOf(item);
    history.keep = Math.max(history.keep, WATCHED);
    const { changes, keep, since } = history;
    const { ticks } = this;
    const oldest = Math.max(since, ticks.latest - Math.min(keep, (range.age * 1000) / PERIOD));
    const step = Math.max(1, Math.round((range.increment * 1000) / PERIOD));
    const index = this.names.indexOf(name);
    const samples = [];
    let sum = 0;
    for (let tick = ticks.latest, at = changes.length - 1; tick >= oldest; tick -= step) {
      while ((changes[at]?.tick ?? -1) > tick) at--;
      const sample = changes[at]?.values[index] ?? 0;
      samples.push({ sample, timestamp: ticks.timeOf(tick) });
      sum += sample;
    }
    const [newest, first] = [samples[0], samples.at(-1)];
    const average = newest && first ? perSecond(newest.sample - first.sample, newest.timestamp - first.timestamp) : 0;
    return { rate, avg: sum / samples.length, avg_rate: average, samples };
  }

  private historyOf(item: T): History {
    let history = this.histories.get(item);
    if (!history) {
      history = { changes: [], keep: this.keep, since: 0 };
      this.histories.set(item, history);
    }
    return history;
  }
}

function perSecond(change: number, milliseconds: number): number {
  return milliseconds > 0 ? Math.round((change * 10_000) / milliseconds) / 10 : 0;
}
