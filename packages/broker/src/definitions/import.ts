import { type DefinitionsFile, KEEPS_PASSWORD } from '#conventions';
import type { UserSettings } from '../access/index.js';
import { Application, type DefinitionsContext } from './apply.js';
import { type Contents, DefinitionsDocument, type Placing } from './document.js';
import { Findings } from './findings.js';
import { inSlices } from './slices.js';
import { tryOut } from './trial.js';

export interface ImportOptions extends Placing {
  /** Refuses a file that would leave the broker with no administrator. */
  readonly keepsAdministrator?: boolean;
}

export interface Imported extends Contents {
  readonly users: UserSettings[];
  /** They have been logged. */
  readonly warnings: string[];
}

/**
 * Adds RabbitMQ's definitions to a broker: all of them, or none. Rejects with an `InvalidSettingError` that names each
 * place.
 */
export function importDefinitions(
  file: DefinitionsFile,
  context: DefinitionsContext,
  options: ImportOptions = {},
): Promise<Imported> {
  return inSlices(importSteps(file, context, options), context.model);
}

function* importSteps(
  file: DefinitionsFile,
  context: DefinitionsContext,
  options: ImportOptions,
): Generator<void, Imported> {
  const findings = new Findings();
  const document = new DefinitionsDocument(file.json, options, findings);
  yield* document.read();
  keepPasswords(document, context, findings);
  yield* tryOut(document, context, findings);
  findings.assertAcceptable();
  const users = document.users.map(({ value }) => value);
  if (options.keepsAdministrator) context.access.requireAdministratorAfter(users);
  yield* new Application(document, context, {
    // The trial has passed, so a client has deleted what it needs since, as it might have just after the import.
    refused: (place, reason) =>
      findings.warnings.add(place, `left out, since the broker changed meanwhile (${reason})`),
    warned: (place, reason) => findings.warnings.add(place, reason),
  }).steps();
  const warnings = [...file.warnings, ...findings.warningSentences()];
  for (const warning of warnings) context.model.logger.warn(`Definitions, ${warning}.`);
  return { users, warnings, ...document.contents() };
}

/** A misspelt key must not take a password away. An empty `password_hash` does. */
function keepPasswords(document: DefinitionsDocument, { access }: DefinitionsContext, { warnings }: Findings): void {
  document.users = document.users.map((item) => {
    const { name, password, passwordHash, tags } = item.value;
    const known = access.users.get(name)?.settings;
    if (password !== undefined || passwordHash !== undefined || !known?.passwordHash) return item;
    warnings.add(item.place, KEEPS_PASSWORD);
    return { ...item, value: { ...known, tags } };
  });
}
