import { BindingIndex } from './binding-set.js';
import { type ExchangeType, NO_BINDINGS, type Router } from './exchange-type.js';

export const direct: ExchangeType = {
  name: 'direct',
  description: 'Routes to the bindings whose key is the routing key',
  create(): Router {
    const index = new BindingIndex();
    return {
      bind: (binding) => index.add(binding.routingKey, binding),
      unbind: (binding) => index.delete(binding.routingKey, binding),
      route: (routingKey) => index.sets.get(routingKey)?.list ?? NO_BINDINGS,
    };
  },
};
