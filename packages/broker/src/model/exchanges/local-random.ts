import type { BindingDefinition } from '../definitions.js';
import { BindingSet } from './binding-set.js';
import { type ExchangeType, NO_BINDINGS, type Router } from './exchange-type.js';

export const localRandom: ExchangeType = {
  name: 'x-local-random',
  description: 'Routes to one of its queues, picked at random',
  create(): Router {
    const bindings = new BindingSet();
    return {
      bind(binding: BindingDefinition): void {
        if (binding.routingKey !== '') throw new Error(`Non empty binding '${binding.routingKey}' key not permitted`);
        if (binding.destinationType !== 'queue') throw new Error('Destination not found');
        bindings.add(binding);
      },
      unbind: (binding) => bindings.delete(binding),
      route(): readonly BindingDefinition[] {
        const picked = bindings.list[Math.floor(Math.random() * bindings.size)];
        return picked ? [picked] : NO_BINDINGS;
      },
    };
  },
};
