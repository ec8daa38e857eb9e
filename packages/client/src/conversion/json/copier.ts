import { within } from '../field-path.js';

export type Json = Record<string, unknown>;

/** What happens to one key of the source. */
export interface Step<Context> {
  /** The key in the target; undefined to leave the value out. */
  readonly to: string | undefined;
  readonly convert: (value: unknown, source: Json, context: Context) => unknown;
}

type Copy<Context> = (source: Json, target: Json, context: Context) => void;

/** Keys come from the network, so what is kept about them is bounded. */
const MAX_COMPILED_KEYS = 48;
const MAX_REMEMBERED_KEYS = 1000;
const MAX_KEY_LENGTH = 100;

let compilations = 0;

/**
 * Copies the keys of one class's objects. V8 makes a property access fast only where the code sees few shapes, which a
 * loop shared by all classes never does, so each class gets a loop of its own with a branch for each key met so far.
 */
export class Copier<Context> {
  /** Copies every own key, in the source's order. */
  copyAll: Copy<Context>;
  private readonly steps = new Map<string, Step<Context>>();
  private readonly compiled = new Map<string, Step<Context>>();

  constructor(private readonly prepare: (key: string) => Step<Context>) {
    this.copyAll = (source: Json, target: Json, context: Context): void => {
      for (const key of Object.keys(source)) this.copyKey(key, source, target, context);
    };
  }

  step(key: string): Step<Context> {
    let step = this.steps.get(key);
    if (!step) {
      step = this.prepare(key);
      if (key.length <= MAX_KEY_LENGTH) this.remember(key, step);
    }
    return step;
  }

  copyKey(key: string, source: Json, target: Json, context: Context): void {
    try {
      const { to, convert } = this.step(key);
      if (to !== undefined) target[to] = convert(source[key], source, context);
    } catch (error) {
      throw within(key, error);
    }
  }

  private remember(key: string, step: Step<Context>): void {
    if (this.steps.size === MAX_REMEMBERED_KEYS) this.steps.clear();
    this.steps.set(key, step);
    if (step.to === undefined || this.compiled.size === MAX_COMPILED_KEYS || this.compiled.has(key)) return;
    this.compiled.set(key, step);
    try {
      this.copyAll = this.compile();
    } catch (error) {
      // Under --disallow-code-generation-from-strings, the shared loop stays.
      if (!(error instanceof EvalError)) throw error;
    }
  }

  /** The source holds only indexes: keys reach it as values, never as code. */
  private compile(): Copy<Context> {
    const entries = [...this.compiled];
    const constants = entries.map((_, n) => `const [key${n}, { to: to${n}, convert: convert${n} }] = entries[${n}];`);
    const branches = entries.map(
      (_, n) => `if (key === key${n}) { target[to${n}] = convert${n}(source[key], source, context); continue; }`,
    );
    // The number keeps V8 from sharing one function between classes whose source would be the same.
    const source = `'use strict'; ${constants.join('\n')}
      return function copy${++compilations}(source, target, context) {
        for (const key in source) {
          if (!Object.prototype.hasOwnProperty.call(source, key)) continue;
          try { ${branches.join('\n')} } catch (error) { throw within(key, error); }
          copier.copyKey(key, source, target, context);
        }
      };`;
    return new Function('entries', 'copier', 'within', source)(entries, this, within);
  }
}
