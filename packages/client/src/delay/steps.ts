// How a wait is divided among the ladder's queues. A stored format: see docs/internals/delay.md.

/** The ladder waits whole multiples of this. The application that takes the message waits for the rest. */
export const RESOLUTION = 1024;

/**
 * A wait is written as a number, in which each step has a base and a queue for each digit but 0. A larger base means
 * fewer hops and more queues, and is spent on the seconds, where delays come in the greatest numbers.
 */
const BASES = [16, ...Array<number>(12).fill(4)];
const UNITS = BASES.map((_, step) => BASES.slice(0, step).reduce((unit, base) => unit * base, RESOLUTION));

export const STEPS = BASES.length;
/** The highest step's queues stay below RabbitMQ's longest TTL, which is ten years. */
export const MAX_DELAY = BASES.reduce((unit, base) => unit * base, RESOLUTION) - 1;

export interface Hop {
  readonly step: number;
  readonly digit: number;
}

export function digitsOf(step: number): number[] {
  return Array.from({ length: (BASES[step] as number) - 1 }, (_, index) => index + 1);
}

export function waitOf({ step, digit }: Hop): number {
  return (UNITS[step] as number) * digit;
}

/** The queues in which a message waits, highest first. Together they fall short of `wait` by less than `RESOLUTION`. */
export function hopsOf(wait: number): Hop[] {
  const hops: Hop[] = [];
  let rest = Math.floor(Math.min(wait, MAX_DELAY) / RESOLUTION);
  for (let step = 0; rest > 0; step++) {
    const base = BASES[step] as number;
    if (rest % base > 0) hops.unshift({ step, digit: rest % base });
    rest = Math.floor(rest / base);
  }
  return hops;
}

/** How many steps the ladder must have for this wait. */
export function heightFor(wait: number): number {
  return (hopsOf(wait)[0]?.step ?? -1) + 1;
}
