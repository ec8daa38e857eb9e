/** Control characters steer a terminal, and the bidirectional ones reorder what it shows. */
const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Text from a broker or a user as one line that a terminal only shows. */
export function printableLine(text: string): string {
  return text.replace(UNPRINTABLE, escaped);
}

/** As `printableLine`, but it keeps line feeds and tabs. In JSON the escapes stand for the same characters. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => ('\n\t'.includes(character) ? character : escaped(character)));
}

/** Writes a result. Resolves once it has left the process, and never if the reader has gone. */
export function print(text: string): Promise<void> {
  return new Promise((resolve) => process.stdout.write(`${printable(text)}\n`, (error) => error || resolve()));
}

export function printJson(value: unknown): Promise<void> {
  return print(JSON.stringify(value, null, 2));
}

/** Says what a command did: as a sentence, or as JSON under `--json`. */
export function report(options: { json?: boolean }, sentence: string, result: object): Promise<void> {
  return options.json ? printJson(result) : print(printableLine(sentence));
}

/** Writes what is not a result, where a pipe does not see it. */
export function note(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;
}
