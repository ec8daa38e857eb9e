import { createHash } from 'node:crypto';

/** Random choices that depend on the seed alone. */
export class Dice {
  private throws = 0;

  constructor(private readonly seed: number) {}

  below(limit: number): number {
    return (
      createHash('sha256')
        .update(`${this.seed}:${this.throws++}`)
        .digest()
        .readUInt32BE() % limit
    );
  }

  percent(chance: number): boolean {
    return this.below(100) < chance;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)]!;
  }

  weighted<T>(choices: [weight: number, choice: T][]): T {
    return this.pick(choices.flatMap(([weight, choice]) => Array<T>(weight).fill(choice)));
  }
}
