import type { BindingDefinition, ExchangeDefinition } from '../definitions.js';
import { showValue } from '../equivalence.js';
import { fieldKey } from '../fields.js';
import { type ExchangeType, NO_BINDINGS, type RoutableMessage, type Router } from './exchange-type.js';
import { hashOf } from './hash.js';

type KeyOf = (routingKey: string, message: RoutableMessage) => string;

const PROPERTIES = new Map<string, 'correlationId' | 'messageId' | 'timestamp'>([
  ['correlation_id', 'correlationId'],
  ['message_id', 'messageId'],
  ['timestamp', 'timestamp'],
]);

function keyChooser({ arguments: args }: ExchangeDefinition): KeyOf {
  const [header, property] = [args.get('hash-header'), args.get('hash-property')];
  if (header && property) throw new Error('hash-header and hash-property are mutually exclusive');
  if (header) {
    const name = showValue(header);
    return (_, message) => fieldKey(message.headers.get(name) ?? { type: 'void', value: null });
  }
  if (!property) return (routingKey) => routingKey;
  const name = PROPERTIES.get(showValue(property));
  if (!name) throw new Error(`Unsupported property: ${showValue(property)}`);
  return (_, message) => String(message.properties[name]);
}

function weightOf({ routingKey }: BindingDefinition): number {
  if (!/^[+-]?\d+$/.test(routingKey)) {
    throw new Error(`The binding key must be an integer: <<${routingKey && `"${routingKey}"`}>>`);
  }
  if (Number(routingKey) < 1) throw new Error('The binding key must be greater than 0');
  return Number(routingKey);
}

/** Spreads 32 bits evenly between 0 and 1, both excluded. */
function scatter(bits: number): number {
  const first = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  const second = Math.imul(first ^ (first >>> 13), 0xc2b2ae35);
  return (((second ^ (second >>> 16)) >>> 0) + 0.5) / 2 ** 32;
}

/**
 * Weighted rendezvous hashing: each destination draws a score for the key, and the best wins. The choice does not depend
 * on the order of binding, so it survives a restart, and a destination that comes or goes moves only its own keys.
 */
export const consistentHash: ExchangeType = {
  name: 'x-consistent-hash',
  description: 'Spreads routing keys over its bindings, whose keys are weights',
  create(exchange: ExchangeDefinition): Router {
    const keyOf = keyChooser(exchange);
    const shares = new Map<BindingDefinition, { seed: number; weight: number; only: BindingDefinition[] }>();
    return {
      bind: (binding) =>
        shares.set(binding, { seed: hashOf(binding.destination), weight: weightOf(binding), only: [binding] }),
      unbind: (binding) => shares.delete(binding),
      route(routingKey: string, message: RoutableMessage): readonly BindingDefinition[] {
        const hash = hashOf(keyOf(routingKey, message));
        let winner = NO_BINDINGS;
        let best = -Infinity;
        for (const { seed, weight, only } of shares.values()) {
          const score = Math.log(scatter(hash ^ Math.imul(seed, 0x9e3779b1))) / weight;
          if (score <= best) continue;
          best = score;
          winner = only;
        }
        return winner;
      },
    };
  },
};
