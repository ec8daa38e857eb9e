import type { DefinitionsFile } from '#conventions';
import type { UserSettings } from '../access/index.js';
import { Application, type DefinitionsContext } from './apply.js';
import { DefinitionsDocument } from './document.js';
import { Findings } from './findings.js';
import { inSlices } from './slices.js';
import { tryOut } from './trial.js';

export interface Imported {
  readonly users: UserSettings[];
  /** They have been logged. */
  readonly warnings: string[];
}

/**
 * Adds RabbitMQ's definitions to a broker: all of them, or none. With `vhost`, the exchanges, queues, bindings and
 * policies go there. Rejects with an `InvalidSettingError` that names each place.
 */
export function importDefinitions(
  file: DefinitionsFile,
  context: DefinitionsContext,
  vhost?: string,
): Promise<Imported> {
  return inSlices(importSteps(file, context, vhost), context.model);
}

function* importSteps(file: DefinitionsFile, context: DefinitionsContext, vhost?: string): Generator<void, Imported> {
  const findings = new Findings();
  const document = new DefinitionsDocument(file.json, vhost, findings);
  yield* document.read();
  yield* tryOut(document, context, findings);
  findings.assertAcceptable();
  yield* new Application(document, context, {
    // The trial has passed, so a client has deleted what it needs since, as it might have just after the import.
    refused: (place, reason) =>
      findings.warnings.add(place, `left out, since the broker changed meanwhile (${reason})`),
    warned: (place, reason) => findings.warnings.add(place, reason),
  }).steps();
  const warnings = [...file.warnings, ...findings.warningSentences()];
  for (const warning of warnings) context.model.logger.warn(`Definitions, ${warning}.`);
  return { users: document.users.map(({ value }) => value), warnings };
}
