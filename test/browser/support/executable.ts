import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** The browser that the variable names, or else the first of `names` on PATH. */
export function findBrowser(variable: string, names: string[]): string {
  const { [variable]: chosen, PATH = '' } = process.env;
  const candidates = chosen ? [chosen] : names.flatMap((name) => PATH.split(delimiter).map((dir) => join(dir, name)));
  const found = candidates.find(isExecutable);
  if (found) return found;
  throw new Error(
    chosen
      ? `${variable} is ${chosen}, which is not an executable file.`
      : `The browser tests need one of ${names.join(', ')} on PATH. Install it, or set ${variable}.`,
  );
}
