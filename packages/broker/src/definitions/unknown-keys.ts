import { finish } from '#conventions';
import { DefinitionsDocument, UNKNOWN_KEY } from './document.js';
import { Findings } from './findings.js';

/** Warnings of the keys that an import would pass over, for a file that goes to another broker. */
export function unknownKeysIn(json: object): string[] {
  const findings = new Findings();
  finish(new DefinitionsDocument(json, {}, findings).read());
  return findings.warnings.sentences().filter((sentence) => sentence.endsWith(UNKNOWN_KEY));
}
