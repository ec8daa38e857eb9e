// How a wait is divided among the ladder's queues. A stored format: see docs/delay-internals.md.

/** The ladder waits whole multiples of this. The application that takes the message waits for the rest. */
export const RESOLUTION = 256;
/** A step has a queue for each digit but 0. More digits would mean fewer hops and more queues. */
export const DIGITS = [1, 2, 3] as const;
const RADIX = DIGITS.length + 1;

export const STEPS = 15;
/** The highest step's queues stay below RabbitMQ's longest TTL, which is ten years. */
export const MAX_DELAY = RESOLUTION * RADIX ** STEPS - 1;

export interface Hop {
  readonly step: number;
  readonly digit: number;
}

export function waitOf({ step, digit }: Hop): number {
  return RESOLUTION * RADIX ** step * digit;
}

/** The queues in which a message waits, highest first. Together they fall short of `wait` by less than `RESOLUTION`. */
export function hopsOf(wait: number): Hop[] {
  const hops: Hop[] = [];
  let rest = Math.floor(Math.min(wait, MAX_DELAY) / RESOLUTION);
  for (let step = 0; rest > 0; step++, rest = Math.floor(rest / RADIX)) {
    if (rest % RADIX > 0) hops.unshift({ step, digit: rest % RADIX });
  }
  return hops;
}

/** How many steps the ladder must have for this wait. */
export function heightFor(wait: number): number {
  return (hopsOf(wait)[0]?.step ?? -1) + 1;
}
