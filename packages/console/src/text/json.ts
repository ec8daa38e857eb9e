export interface JsonToken {
  kind: 'key' | 'string' | 'literal' | 'punctuation';
  text: string;
}

const TOKEN = /"(?:[^"\\]|\\.)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s{}[\],:]+/g;
// Indentation stops growing here, or a deeply nested body would take quadratic space.
const MAX_INDENT = 20;

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Indents valid JSON token by token. Parsing and printing it would round 64-bit ids and reorder keys. */
export function formatJson(text: string): JsonToken[] {
  const words = text.match(TOKEN) ?? [];
  let depth = 0;
  const newline = (): string => `\n${'  '.repeat(Math.min(depth, MAX_INDENT))}`;
  const punctuate = (word: string): string => {
    if (word === '{' || word === '[') depth++;
    else if (word === '}' || word === ']') {
      depth--;
      return newline() + word;
    } else if (word !== ',') return word === ':' ? ': ' : word.replace(/\s/g, '');
    return word + newline();
  };
  return words.map((word, index): JsonToken => {
    if (word.startsWith('"')) return { kind: words[index + 1] === ':' ? 'key' : 'string', text: word };
    return /^[{}[\],:]/.test(word) ? { kind: 'punctuation', text: punctuate(word) } : { kind: 'literal', text: word };
  });
}
