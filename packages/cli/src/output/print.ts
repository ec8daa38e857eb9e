import { printable, printableLine, stringifyExactJson } from '#conventions';

/** Writes a result. Resolves once it has left the process, and never if the reader has gone. */
export function print(text: string): Promise<void> {
  return new Promise((resolve) => process.stdout.write(`${printable(text)}\n`, (error) => error || resolve()));
}

export function printJson(value: unknown): Promise<void> {
  return print(stringifyExactJson(value, 2));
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
