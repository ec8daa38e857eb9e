import { type Description, lastingTopologyOf } from '#boot';
import { Binding, type Declarable, type Exchange, Queue } from '#client';
import { isParkingQueue, MOVE_PREFIX } from '#conventions';
import type { ManagementApi } from '../remote/management-api.js';
import { savedBindings } from './binding-store.js';
import { asListed, isDelayBinding, keyOf, type ListedBinding } from './bindings.js';
import { type BrokerState, readState } from './broker-state.js';
import { type Change, changesTo } from './conflicts.js';
import { hasFenceOrWorker } from './fence.js';
import { bindingStoreOf, moveNamesOf, TRIAL } from './names.js';

export interface Conflict {
  readonly wanted: Queue | Exchange;
  readonly changes: readonly Change[];
}

export interface Difference {
  readonly state: BrokerState;
  readonly declaredBindings: readonly Binding[];
  readonly missing: readonly Declarable[];
  readonly conflicts: readonly Conflict[];
  /** Bindings to the module's queues that it does not declare. */
  readonly stale: readonly ListedBinding[];
  /** The module's queues and exchanges that an apply has begun to replace. */
  readonly unfinished: readonly (Queue | Exchange)[];
  /** What an apply has left of replacing something that this module does not declare. */
  readonly foreignHelpers: readonly string[];
  /** Whether an apply is running or was interrupted. */
  readonly inProgress: boolean;
}

export const kindOf = (item: Queue | Exchange): 'queue' | 'exchange' => (item instanceof Queue ? 'queue' : 'exchange');

function identityOf(item: Declarable): string {
  return item instanceof Binding ? keyOf(asListed(item)) : `${kindOf(item)}:${item.name}`;
}

function helpersOf(item: Queue | Exchange): string[] {
  return item instanceof Queue ? Object.values(moveNamesOf(item.name)) : [bindingStoreOf(item.name)];
}

/** Several beans and listeners may declare the same thing. */
function distinct(items: readonly Declarable[]): Declarable[] {
  const seen = new Set<string>();
  return items.filter((item) => !seen.has(identityOf(item)) && seen.add(identityOf(item)));
}

/** With those that a holding queue or a binding store keeps for the time being. */
function withHeldBindings(all: readonly ListedBinding[], unfinished: readonly (Queue | Exchange)[]): ListedBinding[] {
  const owners = new Map(unfinished.map(({ name }) => [moveNamesOf(name).holding, name]));
  const saved = unfinished.flatMap(({ name }) => savedBindings(name, all));
  const owned = [...all, ...saved].map((binding) => ({
    ...binding,
    destination: owners.get(binding.destination) ?? binding.destination,
  }));
  return [...new Map(owned.map((binding) => [keyOf(binding), binding])).values()];
}

export async function findDifference(description: Description, api: ManagementApi): Promise<Difference> {
  const [state, fenced] = await Promise.all([readState(api), hasFenceOrWorker(api)]);
  const { own, supporting } = lastingTopologyOf(description);
  const needed = distinct(description.settings.declare ? own : [...own, ...supporting]);
  const named = distinct(own).flatMap((item) => (item instanceof Binding ? [] : [item]));
  const declaredBindings = needed.filter((item) => item instanceof Binding);

  const helpers = [...state.queues.keys(), ...state.exchanges.keys()].filter((name) => name.startsWith(MOVE_PREFIX));
  const unfinished = named.filter((item) => helpersOf(item).some((name) => helpers.includes(name)));
  const explained = [TRIAL, ...unfinished.flatMap(helpersOf)];

  const bindings = withHeldBindings(state.bindings, unfinished);
  const present = new Set(bindings.map(keyOf));
  const declared = new Set(declaredBindings.map(identityOf));
  const queues = new Set(named.flatMap((item) => (item instanceof Queue ? item.name : [])));
  const isStale = (binding: ListedBinding): boolean =>
    binding.destination_type === 'queue' &&
    queues.has(binding.destination) &&
    !declared.has(keyOf(binding)) &&
    !(isDelayBinding(binding) || isParkingQueue(binding.destination) || binding.source.startsWith(MOVE_PREFIX));

  return {
    state,
    declaredBindings,
    missing: needed.filter((item) =>
      item instanceof Binding ? !present.has(identityOf(item)) : !changesTo(item, state),
    ),
    conflicts: named
      .map((wanted) => ({ wanted, changes: changesTo(wanted, state) ?? [] }))
      .filter(({ changes }) => changes.length > 0),
    stale: bindings.filter(isStale),
    unfinished,
    foreignHelpers: helpers.filter((name) => !explained.includes(name)),
    inProgress: fenced || helpers.length > 0,
  };
}

/** Stale bindings do not count: the application starts with them. */
export function isSatisfied({ missing, conflicts, inProgress }: Difference): boolean {
  return missing.length === 0 && conflicts.length === 0 && !inProgress;
}
