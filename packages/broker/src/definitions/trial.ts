import type { Clock } from '#conventions';
import { Access } from '../access/index.js';
import { DELAYED_TYPE, exchangeTypes } from '../model/exchanges/registry.js';
import { BrokerModel } from '../model/model.js';
import { Application, type DefinitionsContext } from './apply.js';
import type { DefinitionsDocument } from './document.js';
import type { Findings } from './findings.js';

/** So that no queue expires during a trial. */
export const STOPPED_CLOCK: Clock = { now: () => 0, schedule: () => () => {} };

/** Applies a document to an empty copy of the broker, to find whatever it would refuse with no rule written twice. */
export function* tryOut(
  document: DefinitionsDocument,
  context: DefinitionsContext,
  { refusals }: Findings,
): Generator<void, void> {
  const { limits, logger, exchangeTypes: types } = context.model;
  const builtIn = exchangeTypes([], true);
  const model = new BrokerModel({
    // Not the one that gets the policies: no declaration depends on them, and matching them takes time.
    access: new Access(),
    limits,
    logger,
    clock: STOPPED_CLOCK,
    exchangeTypes: [...types.values()].filter(({ name }) => !builtIn.has(name)),
    delayedExchange: types.has(DELAYED_TYPE),
  });
  const copy = { model, access: new Access() };
  try {
    yield* copyWhatIsNamed(document, context, copy);
    const outcomes = { refused: (place: string, reason: string) => refusals.add(place, reason), warned: () => {} };
    yield* new Application(document, copy, outcomes).steps();
  } finally {
    void model.close();
  }
}

function* copyWhatIsNamed(
  { exchanges, queues, bindings }: DefinitionsDocument,
  from: DefinitionsContext,
  to: DefinitionsContext,
): Generator<void, void> {
  to.access.users.deleteWhere(() => true);
  for (const { settings } of from.access.users.list()) yield void to.access.users.put(settings);
  for (const { definition } of from.model.vhosts.values()) yield void to.model.addVhost(definition);

  const copy = (kind: 'queue' | 'exchange', name: string, vhostName: string): void => {
    const original = from.model.vhosts.get(vhostName)?.[`${kind}s`].get(name);
    const vhost = to.model.vhosts.get(vhostName);
    if (!original || !vhost || vhost[`${kind}s`].has(name)) return;
    if (original.kind === 'queue') vhost.declareQueue(original.definition);
    else vhost.declareExchange(original.definition);
  };
  for (const { value, vhost } of exchanges) yield copy('exchange', value.name, vhost);
  for (const { value, vhost } of queues) yield copy('queue', value.name, vhost);
  for (const { value, vhost } of bindings) {
    copy('exchange', value.source, vhost);
    yield copy(value.destinationType, value.destination, vhost);
  }
}
