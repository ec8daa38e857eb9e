import { createHash } from 'node:crypto';
import type { BindingDefinition } from '../../model/definitions.js';
import type { Exchange } from '../../model/exchange.js';
import { EMPTY_TABLE, jsonTable, tableKey } from '../../model/fields.js';
import type { Queue } from '../../model/queue/queue.js';
import type { View } from '../http/listing.js';

/** One of the model's bindings, or one that the default exchange has by implication. */
export type ListedBinding = BindingDefinition & { readonly to: Queue | Exchange };

export function defaultBinding(to: Queue): ListedBinding {
  return {
    source: '',
    destination: to.name,
    destinationType: 'queue',
    routingKey: to.name,
    arguments: EMPTY_TABLE,
    to,
  };
}

export function bindingsFrom({ name, vhost, bindings }: Exchange): ListedBinding[] {
  return name === '' ? Array.from(vhost.queues.values(), defaultBinding) : [...bindings.values()];
}

export function bindingsTo(target: Queue | Exchange): ListedBinding[] {
  return target.kind === 'queue' ? [defaultBinding(target), ...target.incoming] : [...target.incoming];
}

/** Tells apart the bindings between the same two ends. Without arguments it is the same as RabbitMQ's. */
export function propertiesKey({ routingKey, arguments: args }: BindingDefinition): string {
  const key = new URLSearchParams({ '': routingKey }).toString().slice(1).replaceAll('*', '%2A');
  if (args.size === 0) return key || '~';
  return `${key}~${createHash('sha256').update(tableKey(args)).digest('base64url').slice(0, 12)}`;
}

/** The fields that say where a binding leads and when. */
export const bindingRule: View<BindingDefinition> = {
  destination: (binding) => binding.destination,
  destination_type: (binding) => binding.destinationType,
  routing_key: (binding) => binding.routingKey,
  arguments: (binding) => jsonTable(binding.arguments),
};

export const bindingView: View<ListedBinding> = {
  source: (binding) => binding.source,
  vhost: (binding) => binding.to.vhost.name,
  ...bindingRule,
  properties_key: propertiesKey,
};
