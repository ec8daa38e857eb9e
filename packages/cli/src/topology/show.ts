import { Binding, type Declarable } from '#client';
import { printableLine, stringifyExactJson } from '#conventions';
import { asListed, type ListedBinding } from './bindings.js';
import { type Difference, isSatisfied, kindOf } from './difference.js';

export function describeBinding(binding: ListedBinding): string {
  const { source, destination, destination_type: type, routing_key: key, arguments: values } = binding;
  const more = Object.keys(values).length > 0 ? ` and ${stringifyExactJson(values)}` : '';
  return `binding of ${type} '${destination}' to '${source}' with key '${key}'${more}`;
}

export function describeItem(item: Declarable): string {
  return item instanceof Binding ? describeBinding(asListed(item)) : `${kindOf(item)} '${item.name}'`;
}

const shown = (value: unknown): string => (value === null ? 'none' : stringifyExactJson(value));

export function differenceAsText(difference: Difference): string {
  const { missing, conflicts, stale, unfinished, foreignHelpers, inProgress } = difference;
  const remains = [...unfinished.map(describeItem), ...foreignHelpers.map((name) => `'${name}', for another module`)];
  const rows = [
    ...(inProgress && remains.length === 0 ? ['an apply'] : remains).map((text) => ['unfinished', text]),
    ...missing.map((item) => ['missing', describeItem(item)]),
    ...conflicts.flatMap(({ wanted, changes }) => [
      ['conflict', describeItem(wanted)],
      ...changes.map(({ setting, broker, module }) => [
        '',
        `  ${setting}: ${shown(broker)} on the broker, ${shown(module)} in the module`,
      ]),
    ]),
    ...stale.map((binding) => ['stale', describeBinding(binding)]),
  ];
  if (rows.length === 0) return 'The broker matches the module.';
  return rows.map(([label = '', text = '']) => label.padEnd(12) + printableLine(text)).join('\n');
}

function bindingAsJson({ properties_key: _key, ...binding }: ListedBinding): object {
  return { kind: 'binding', ...binding, vhost: undefined };
}

function itemAsJson(item: Declarable): object {
  return item instanceof Binding ? bindingAsJson(asListed(item)) : { kind: kindOf(item), name: item.name };
}

export function differenceAsJson(difference: Difference): object {
  return {
    matches: isSatisfied(difference),
    missing: difference.missing.map(itemAsJson),
    conflicts: difference.conflicts.map(({ wanted, changes }) => ({ ...itemAsJson(wanted), changes })),
    stale: difference.stale.map(bindingAsJson),
    in_progress: difference.inProgress,
    unfinished: difference.unfinished.map(itemAsJson),
  };
}
