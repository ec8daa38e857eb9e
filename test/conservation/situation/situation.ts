import { createHash } from 'node:crypto';
import { Dice } from '../../rabbitmq/differential/dice.js';
import { delays } from './delays.js';
import { events } from './events.js';
import { flow } from './flow.js';
import { listener } from './listener.js';
import { messages } from './messages.js';
import { policy } from './policy.js';
import { queue } from './queue.js';
import { timing } from './timing.js';

/** Each part makes the field of its name from the fields before it, and can say it in words. */
const PARTS = { queue, messages, timing, listener, policy, events, delays, flow };

/** Dice that can also decide on a feature by name, so that a run can leave it out. */
class FeatureDice extends Dice {
  constructor(
    seed: number,
    part: string,
    private readonly without: string[],
  ) {
    // Each part has dice of its own, so that a new part leaves the rest of a seed's situation as it was.
    super(createHash('sha256').update(`${seed}:${part}`).digest().readUIntBE(0, 6));
  }

  has(feature: string, chance: number): boolean {
    return this.percent(chance) && this.allows(feature);
  }

  allows(feature: string): boolean {
    return !this.without.includes(feature);
  }

  between(least: number, most: number): number {
    return least + this.below(most - least + 1);
  }
}

/** In real time a seed gives the same kind of situation, with shorter waits. */
export function situationOf(seed: number, realTime: boolean, without: string[] = []) {
  const situation: any = { seed, realTime };
  for (const [name, part] of Object.entries(PARTS)) {
    situation[name] = part.generate(new FeatureDice(seed, name, without), situation);
  }
  return situation;
}

export function inWords(situation): string[] {
  return Object.entries(PARTS).map(([name, part]) => `${name}: ${part.describe(situation[name])}`);
}
