// Lets any option be text, as a placeholder is, and has the compiler refuse text that the option could never take.
import type { Declarable } from '#client';

type Callable = (...values: never[]) => unknown;
type Placeholder = `${string}\${${string}}${string}`;
/** Any string. Spelt this way, it keeps the literals around it for the checks below, and for editors to suggest. */
type Text = Placeholder | (string & {});

/** Text may hold `${key:default}` placeholders, and may stand for a number, a duration or a flag. */
export type OrText<T> = { [Key in keyof T]: T[Key] | Text };

/** `OrText`, also for the options within options. A function has no text. */
export type DeepOrText<T> = { [Key in keyof T]: ValueOrText<T[Key]> };
type ValueOrText<T> = T extends Callable | undefined ? T : T extends object ? DeepOrText<T> : T | Text;

type Numeral = `${0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9 | '+' | '-' | '.' | 'p'}${string}`;
type Flag = 'true' | 'yes' | 'on' | '1' | 'false' | 'no' | 'off' | '0';
type TextFor<T> = T extends string ? Lowercase<T> : T extends number ? Numeral : T extends boolean ? Flag : never;
type Trimmed<T extends string> = T extends ` ${infer Rest}` | `${infer Rest} ` ? Trimmed<Rest> : T;

/** Text that is known only at run time passes, as does a `string` that a plain `const` object has widened. */
type TextMistake<Given extends string, Expected, Path extends string> = string extends Expected
  ? never
  : Record<never, never> extends Record<Given, true>
    ? never
    : Lowercase<Trimmed<`${Given}`>> extends Placeholder | TextFor<Expected>
      ? never
      : `${Path} cannot be '${Given}'`;

type KeyMistakes<Given, Expected, Prefix extends string> = {
  [Key in keyof Given & string]: Key extends keyof Expected
    ? Mistakes<Given[Key], Expected[Key], `${Prefix}${Key}`>
    : `${Prefix}${Key} is not an option`;
}[keyof Given & string];

/** A sentence for each mistake in `Given`, or `never`. Topology objects, and what is `unknown`, are not looked into. */
type Mistakes<Given, Expected, Path extends string> = unknown extends Given
  ? never
  : unknown extends Expected
    ? never
    : Given extends string
      ? TextMistake<Given, Expected, Path>
      : Given extends readonly (infer Item)[]
        ? Mistakes<Item, Expected, Path>
        : Given extends Callable | Declarable
          ? never
          : Given extends object
            ? KeyMistakes<Given, Extract<Expected, object>, Path extends '' ? '' : `${Path}.`>
            : never;

type Refusing<Mistake> = [Mistake] extends [never] ? unknown : { mistake: Mistake };

/**
 * Refuses the mistakes in `Given`, which `Expected` describes without text. The second branch is there only to infer
 * `Given`, key by key, so that options whose type is a type parameter still pass.
 */
export type Checked<Given, Expected> = [Given] extends [unknown]
  ? Refusing<Mistakes<Given, Expected, ''>>
  : { [Key in keyof Given]: Given[Key] };
