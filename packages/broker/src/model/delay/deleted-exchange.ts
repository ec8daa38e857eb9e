import type { ExchangeDefinition } from '../definitions.js';
import { DELAYED_TYPE } from '../exchanges/registry.js';
import { generatedName } from '../session/names.js';

// A stored format: see docs/internals/storage.md.
const PREFIX = 'amq.springhare.deleted';
const STAND_IN = /^amq\.springhare\.deleted-[\w-]+\.(.*)$/s;

/** What a deleted exchange is stored as until its last message has left. Its own name is free again at once. */
export function standInFor(definition: ExchangeDefinition): ExchangeDefinition {
  return { ...definition, name: `${generatedName(PREFIX)}.${definition.name}` };
}

/** The name of the deleted exchange that a definition stands in for, if it does. */
export function deletedNameIn({ name, type }: ExchangeDefinition): string | undefined {
  return type === DELAYED_TYPE ? STAND_IN.exec(name)?.[1] : undefined;
}
