const words = (text: string): string[] => (text === '' ? [] : text.split('.'));

/**
 * Whether some routing key matches both word lists. Wildcards count in `other` only if it is a pattern. One row of
 * the table is kept at a time, so the cost is the product of the lengths.
 */
function meet(pattern: readonly string[], other: readonly string[], otherIsPattern: boolean): boolean {
  const isAny = (index: number): boolean => otherIsPattern && other[index] === '#';
  let above: boolean[] = [];
  for (let i = 0; i <= pattern.length; i++) {
    const row: boolean[] = [];
    for (let j = 0; j <= other.length; j++) {
      const mine = pattern[i - 1];
      const theirs = other[j - 1];
      const fits = mine === theirs || mine === '*' || (otherIsPattern && theirs === '*');
      row[j] =
        (i === 0 && j === 0) ||
        (above[j - 1] === true && fits) ||
        (above[j] === true && (mine === '#' || isAny(j) || isAny(j - 1))) ||
        (row[j - 1] === true && (isAny(j - 1) || pattern[i] === '#' || mine === '#'));
    }
    above = row;
  }
  return above[other.length] === true;
}

/** A routing-key pattern, with a topic exchange's rules: `*` is one word, and `#` is any number. */
export class TopicPattern {
  /** Higher is more specific: no wildcard first, then more literal words, then fewer `#`. */
  readonly specificity: number;
  private readonly words: readonly string[];
  private readonly literal: boolean;

  constructor(readonly text: string) {
    this.words = words(text);
    const count = (wildcard: string): number => this.words.filter((word) => word === wildcard).length;
    const literals = this.words.length - count('*') - count('#');
    this.literal = literals === this.words.length;
    this.specificity = this.literal ? 2 ** 30 : ((literals + 1) * 256 + count('*')) * 256 - count('#');
  }

  matches(routingKey: string): boolean {
    return this.literal ? routingKey === this.text : meet(this.words, words(routingKey), false);
  }

  overlaps(other: TopicPattern): boolean {
    return meet(this.words, other.words, true);
  }
}
