import type { ExchangeDefinition } from '../definitions.js';
import { textOf } from '../fields.js';
import { consistentHash } from './consistent-hash.js';
import { direct } from './direct.js';
import type { ExchangeType, Router } from './exchange-type.js';
import { fanout } from './fanout.js';
import { headers } from './headers.js';
import { localRandom } from './local-random.js';
import { topic } from './topic.js';

export const DELAYED_TYPE = 'x-delayed-message';

/** Routes as its `x-delayed-type` does. The waiting is done by the exchange's `Delays`. */
function delayedType(types: ReadonlyMap<string, ExchangeType>): ExchangeType {
  return {
    name: DELAYED_TYPE,
    description: 'Holds a message for its x-delay header, then routes it as x-delayed-type does',
    create(exchange: ExchangeDefinition): Router {
      const name = textOf(exchange.arguments.get('x-delayed-type')) ?? '';
      if (name === DELAYED_TYPE) {
        throw new Error("Invalid argument, 'x-delayed-message' can't be used for 'x-delayed-type'");
      }
      const type = types.get(name);
      if (!type) throw new Error("Invalid argument, 'x-delayed-type' must be an existing exchange type");
      return type.create(exchange);
    },
  };
}

export function exchangeTypes(own: readonly ExchangeType[], delayed: boolean): ReadonlyMap<string, ExchangeType> {
  const types = new Map<string, ExchangeType>();
  for (const type of [direct, fanout, topic, headers, consistentHash, localRandom, delayedType(types), ...own]) {
    if (types.has(type.name)) throw new TypeError(`There is already an exchange type named '${type.name}'.`);
    types.set(type.name, type);
  }
  if (!delayed) types.delete(DELAYED_TYPE);
  return types;
}
