const WHOLE = /^-?\d+$/;
/** The most that `toExponential` gives. */
const MOST_DIGITS = 101;

function significantDigits(literal: string): string {
  return /[1-9](?:\d*[1-9])?/.exec(literal.replace(/e.*|\./gi, ''))?.[0] ?? '';
}

/** A number as JSON wrote it, where a `number` would be written back in another way: `9007199254740993`, `19.90`, `1.0`. */
export class JsonNumber {
  constructor(readonly text: string) {}

  static ofInteger(value: bigint): number | JsonNumber {
    return Number.isSafeInteger(Number(value)) ? Number(value) : new JsonNumber(String(value));
  }

  /** A whole one keeps a fraction or an exponent, so that it is not read back as an integer. */
  static ofDouble(value: number): number | JsonNumber {
    if (!Number.isInteger(value)) return value;
    if (!Number.isSafeInteger(value)) return new JsonNumber(value.toExponential());
    return new JsonNumber(Object.is(value, -0) ? '-0.0' : value.toFixed(1));
  }

  /** AMQP's decimal. Its 32 bits are signed, as Java and Python write them. */
  static ofDecimal(bits: number, scale: number): JsonNumber {
    const unscaled = bits | 0;
    const digits = String(Math.abs(unscaled)).padStart(scale + 1, '0');
    const fraction = scale > 0 ? `.${digits.slice(-scale)}` : '';
    return new JsonNumber(`${unscaled < 0 ? '-' : ''}${digits.slice(0, digits.length - scale)}${fraction}`);
  }

  /** Its value, if it is written as an integer and 64 bits hold it. */
  get long(): bigint | undefined {
    const value = this.text.length <= 20 && WHOLE.test(this.text) ? BigInt(this.text) : undefined;
    return value !== undefined && BigInt.asIntN(64, value) === value ? value : undefined;
  }

  /** A long for an integer, and otherwise a double. Throws a `RangeError` if that would lose digits. */
  toAmqp(): bigint | number {
    const value = this.long ?? this.double;
    if (value !== undefined) return value;
    throw new RangeError('no AMQP number holds all of its digits; put it in quotes, as text');
  }

  private get double(): number | undefined {
    const value = Number(this.text);
    const digits = significantDigits(this.text);
    if (digits === '') return value;
    if (!Number.isFinite(value) || digits.length > MOST_DIGITS) return undefined;
    const printed = [value.toExponential(), value.toExponential(digits.length - 1)];
    return printed.some((text) => significantDigits(text) === digits) ? value : undefined;
  }

  /** As a bigint does, it refuses to be written by what would change it. */
  toJSON(): never {
    throw new TypeError('Write a JsonNumber with stringifyExactJson.');
  }

  toString(): string {
    return this.text;
  }
}
