import { MAX_DEPTH } from './layer.js';

/** Whether an expression such as `prod & !(eu | us)` holds, or `undefined` if it is malformed. */
export function profilesMatch(expression: string, profiles: readonly string[]): boolean | undefined {
  const tokens = expression
    .split(/([()&|!])/)
    .map((token) => token.trim())
    .filter(Boolean);
  let position = 0;
  let isMalformed = false;
  const take = (sign: string): boolean => tokens[position] === sign && ++position > 0;
  const term = (depth: number): boolean => {
    isMalformed ||= depth > MAX_DEPTH;
    if (isMalformed) return false;
    if (take('!')) return !term(depth + 1);
    if (take('(')) {
      const inner = anyOf(depth + 1);
      isMalformed ||= !take(')');
      return inner;
    }
    const name = tokens[position++];
    isMalformed ||= name === undefined || /[)&|]/.test(name);
    return profiles.includes(name ?? '');
  };
  const allOf = (depth: number): boolean => {
    let holds = term(depth);
    while (take('&')) holds = term(depth) && holds;
    return holds;
  };
  const anyOf = (depth: number): boolean => {
    let holds = allOf(depth);
    while (take('|')) holds = allOf(depth) || holds;
    return holds;
  };
  const holds = anyOf(0);
  return isMalformed || position < tokens.length ? undefined : holds;
}
