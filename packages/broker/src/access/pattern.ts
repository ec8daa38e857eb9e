import { createContext, Script } from 'node:vm';
import { asBytes, translatePattern } from '#conventions';
import { InvalidSettingError } from './errors.js';

/** Only a repeated group, as in `(\w+\.?)+`, can take exponential time over a name. */
const REPEATED_GROUP = /\)[*+{]/;
const MATCH_TIMEOUT = 500;

/** A regular expression as RabbitMQ applies it to names, with a limit on its time. */
export class Pattern {
  private readonly test: (bytes: string) => boolean;

  constructor(readonly source: string) {
    try {
      const expression = translatePattern(source);
      this.test = REPEATED_GROUP.test(expression.source) ? timeLimited(expression) : (bytes) => expression.test(bytes);
    } catch (error) {
      const reason = (error as Error).message.split(': ').at(-1);
      throw new InvalidSettingError(`'${source}' is not a supported regular expression: ${reason}`);
    }
  }

  matches(name: string): boolean {
    return this.test(asBytes(name));
  }
}

let sandbox: { script: Script; context: Record<string, unknown> } | undefined;

/** As in RabbitMQ, a match that takes too much work is no match. */
function timeLimited(expression: RegExp): (bytes: string) => boolean {
  sandbox ??= { script: new Script('test()'), context: createContext() };
  const { script, context } = sandbox;
  return (bytes) => {
    context.test = (): boolean => expression.test(bytes);
    try {
      return script.runInContext(context, { timeout: MATCH_TIMEOUT });
    } catch {
      return false;
    }
  };
}
