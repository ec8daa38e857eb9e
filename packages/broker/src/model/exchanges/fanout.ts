import { BindingSet } from './binding-set.js';
import type { ExchangeType, Router } from './exchange-type.js';

export const fanout: ExchangeType = {
  name: 'fanout',
  description: 'Routes to every binding',
  create(): Router {
    const bindings = new BindingSet();
    return {
      bind: (binding) => bindings.add(binding),
      unbind: (binding) => bindings.delete(binding),
      route: () => bindings.list,
    };
  },
};
