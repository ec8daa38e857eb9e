import { JsonNumber } from './json-number.js';
import { finish } from './steps.js';

/** Whoever walks the result does so by recursion. */
const MAX_DEPTH = 500;
const VALUES_A_STEP = 1024;

const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const WORDS = [true, false, null];

type Container = unknown[] | Record<string, unknown>;

/** Is told of a key that its object has had before, with the place of the second in the text. */
export type RepeatedKeyListener = (key: string, offset: number) => void;

/** Its message quotes nothing of the text, which may hold passwords. */
export class JsonSyntaxError extends SyntaxError {
  constructor(problem: string, text: string, offset: number) {
    super(offset < text.length ? `line ${lineAt(text, offset)}: ${problem}` : 'it ends too soon');
  }
}

export function lineAt(text: string, offset: number): number {
  let line = 1;
  for (const { index } of text.matchAll(/\r\n?|\n/g)) {
    if (index >= offset) break;
    line++;
  }
  return line;
}

export function isJsonObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof JsonNumber);
}

/**
 * As `JSON.parse`, but a number that would not be written back as it came is a `JsonNumber`. Of a key that is given
 * twice the first value counts, as in RabbitMQ.
 */
export function parseExactJson(text: string): unknown {
  return finish(parseExactJsonInSteps(text));
}

/** Yields now and then, so that a large text need not hold up other work. */
export function* parseExactJsonInSteps(text: string, onRepeatedKey?: RepeatedKeyListener): Generator<void, unknown> {
  const cursor = new Cursor(text);
  const root: unknown[] = [];
  const outer: Container[] = [];
  let container: Container = root;
  for (let count = 1; ; count++) {
    if (count % VALUES_A_STEP === 0) yield;
    const value: unknown = Array.isArray(container) ? cursor.item(container) : cursor.entry(container, onRepeatedKey);
    if ((Array.isArray(value) || isJsonObject(value)) && !cursor.closes(value)) {
      if (outer.push(container) > MAX_DEPTH) throw cursor.fault(`it nests more than ${MAX_DEPTH} levels deep`);
      container = value;
      continue;
    }
    while (container !== root && cursor.closes(container)) container = outer.pop() as Container;
    if (container === root) break;
    cursor.comma(container);
  }
  cursor.end();
  return root[0];
}

class Cursor {
  private at = 0;

  constructor(private readonly text: string) {}

  item(list: unknown[]): unknown {
    const value = this.value();
    list.push(value);
    return value;
  }

  entry(object: Record<string, unknown>, onRepeatedKey: RepeatedKeyListener | undefined): unknown {
    if (this.next() !== '"') throw this.unexpected('a key in double quotes');
    const offset = this.at;
    const key = this.string();
    if (!this.takes(':')) throw this.unexpected('a colon');
    const value = this.value();
    if (Object.hasOwn(object, key)) onRepeatedKey?.(key, offset);
    else if (key !== '__proto__') object[key] = value;
    else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
    return value;
  }

  closes(container: Container): boolean {
    return this.takes(Array.isArray(container) ? ']' : '}');
  }

  comma(container: Container): void {
    if (!this.takes(',')) throw this.unexpected(`a comma or ${Array.isArray(container) ? ']' : '}'}`);
    const afterComma = this.at;
    if (this.closes(container)) throw this.fault('JSON allows no comma after the last item', afterComma - 1);
  }

  end(): void {
    if (this.next() !== undefined) throw this.unexpected('nothing more');
  }

  fault(problem: string, offset: number = this.at): JsonSyntaxError {
    return new JsonSyntaxError(problem, this.text, offset);
  }

  /** An object or a list is returned empty. */
  private value(): unknown {
    if (this.next() === '"') return this.string();
    if (this.takes('{')) return {};
    if (this.takes('[')) return [];
    for (const word of WORDS) {
      if (!this.text.startsWith(String(word), this.at)) continue;
      this.at += String(word).length;
      return word;
    }
    return this.number();
  }

  private number(): number | JsonNumber {
    NUMBER.lastIndex = this.at;
    const literal = NUMBER.exec(this.text)?.[0];
    if (literal === undefined) throw this.unexpected('a value, such as text in double quotes');
    this.at += literal.length;
    const value = Number(literal);
    const plain = String(value) === literal && (Number.isSafeInteger(value) || !Number.isInteger(value));
    return plain ? value : new JsonNumber(literal);
  }

  private string(): string {
    const { text, at: start } = this;
    let end = start;
    do end = text.indexOf('"', end + 1);
    while (end !== -1 && this.isEscaped(end));
    if (end === -1) throw this.fault('a string has no closing quote');
    this.at = end + 1;
    try {
      // It also makes a copy, where a slice would keep the whole text alive.
      return JSON.parse(text.slice(start, this.at));
    } catch {
      throw this.fault('a string holds a line break, a tab or a single backslash; write \\n, \\t or \\\\', start);
    }
  }

  private isEscaped(quote: number): boolean {
    let before = quote - 1;
    while (this.text[before] === '\\') before--;
    return (quote - before) % 2 === 0;
  }

  /** The next character that is not white space. */
  private next(): string | undefined {
    for (; ; this.at++) {
      const character = this.text[this.at];
      if (character !== ' ' && character !== '\n' && character !== '\r' && character !== '\t') return character;
    }
  }

  private takes(character: string): boolean {
    if (this.next() !== character) return false;
    this.at++;
    return true;
  }

  private unexpected(expected: string): JsonSyntaxError {
    const found = this.text.slice(this.at, this.at + 2);
    if (/^(#|\/[/*])/.test(found)) return this.fault('JSON allows no comments');
    if (/^[\s\p{C}]/u.test(found)) return this.fault('there is an invisible character, such as a no-break space');
    return this.fault(`expected ${expected}`);
  }
}
