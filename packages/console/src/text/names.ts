/** Shows the spaces that a page would hide: at the ends, in runs, and those that only look like one or like nothing. */
export function visible(name: string): string {
  return name.replace(/^ +| +$| {2,}|[^\S ]|[\p{Cc}\p{Cf}]/gu, (hidden) =>
    hidden.startsWith(' ') ? '␣'.repeat(hidden.length) : `‹${hidden.codePointAt(0)?.toString(16).toUpperCase()}›`,
  );
}

const START = 5;

/** Each name in about `length` characters. Where two would then be the same, the part in which they differ stays. */
export function shortened(names: readonly string[], length: number): string[] {
  const tail = length - START - 1;
  const byEnds = (name: string): string =>
    name.length <= length ? name : `${name.slice(0, START)}…${name.slice(-tail)}`;
  const short = names.map(byEnds);
  return names.map((name, index) => {
    const twins = names.filter((other, at) => other !== name && short[at] === short[index]);
    if (twins.length === 0) return short[index] as string;
    const from = Math.max(0, Math.min(...twins.map((twin) => commonLength(name, twin))) - START);
    return `…${name.slice(from, from + length - 2)}…`;
  });
}

function commonLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}
