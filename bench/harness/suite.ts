import type { Bench } from './bench.js';

/** The default export of `bench/suites/NAME/suite.ts`. */
export interface Suite {
  title: string;
  rows: Row[];
  /** Runs only when it is named. */
  onRequest?: boolean;
}

/** How to read a number. */
export interface Figure {
  /** Follows the row's name. Default: nothing for a row's own figure, and its key for one of `also`. */
  label?: string;
  /** Such as `msg/s`, `ms` or `MB`. */
  unit: string;
  /** Default: `higher`. */
  better?: 'higher' | 'lower';
  /** How many times better than the best other side ours must be, or a value that ours must reach. */
  target?: { ratio: number } | { limit: number };
}

/** One run of one side. It throws if a message is unaccounted for. Keys beside `value` are those of `Row.also`. */
export type Run = (bench: Bench) => Promise<number | ({ value: number } & Record<string, number>)>;

export interface Row extends Figure {
  name: string;
  /** Ours comes first, and is compared with the best of the others. */
  sides: Record<string, Run>;
  /** Sides that are measured and shown, but left out of the ratio. */
  references?: Record<string, Run>;
  /** More figures that the same runs yield, by name. */
  also?: Record<string, Figure>;
  /** Default: 3. */
  runs?: number;
  /** How long one run may take, in ms. Default: 300,000. */
  timeout?: number;
}
