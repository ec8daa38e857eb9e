import { distance } from 'fastest-levenshtein';
import { stringifyExactJson } from '#conventions';
import type { BindingDefinition } from '../../model/definitions.js';
import type { Exchange } from '../../model/exchange.js';
import { type Field, jsonValue, textField, textOf } from '../../model/fields.js';
import type { Message } from '../../model/message.js';
import type { Hop } from '../../model/routing.js';

/** The type that decides where a message goes, which for a delayed exchange is its inner one. */
function routingType({ definition, delays }: Exchange): string | undefined {
  return delays ? textOf(definition.arguments.get('x-delayed-type')) : definition.type;
}

export function whyMatched(exchange: Exchange, binding: BindingDefinition, { routingKey }: Message): string {
  const type = routingType(exchange);
  if (type === 'fanout') return 'a fanout exchange takes every binding';
  if (type === 'headers') return 'the headers match';
  if (type === 'direct') return `the key is '${binding.routingKey}'`;
  return type === 'topic' ? `'${routingKey}' fits '${binding.routingKey}'` : `the ${type} exchange chose it`;
}

export function whyMissed(exchange: Exchange, binding: BindingDefinition, message: Message): string {
  const type = routingType(exchange);
  if (type === 'direct') return `'${message.routingKey}' is not '${binding.routingKey}'`;
  if (type === 'topic') return `'${message.routingKey}' does not fit '${binding.routingKey}'`;
  return type === 'headers' ? unmetHeaders(exchange, binding, message) : `the ${type} exchange did not choose it`;
}

/** Puts each condition to a router of its own, so that the rules of matching stay in one place. */
function unmetHeaders({ vhost, definition }: Exchange, binding: BindingDefinition, message: Message): string {
  const mode = textField(textOf(binding.arguments.get('x-match'))?.endsWith('-with-x') ? 'all-with-x' : 'all');
  const unmet = [...binding.arguments].filter(([name, field]) => {
    const router = vhost.exchangeType('headers').create(definition);
    router.bind({
      ...binding,
      arguments: new Map([
        [name, field],
        ['x-match', mode],
      ]),
    });
    return router.route('', message).length === 0;
  });
  const shown = (field: Field): string => stringifyExactJson(jsonValue(field)).slice(0, 100);
  const problems = unmet.map(([name, wanted]) => {
    const given = message.headers.get(name);
    return given ? `header '${name}' is ${shown(given)}, not ${shown(wanted)}` : `header '${name}' is missing`;
  });
  return problems.join('; ') || 'x-match is any, and the binding names no header';
}

export function whyDeadEnd({ exchange, alternate }: Hop, { routingKey }: Message): string {
  const { name, vhost, bindings } = exchange;
  if (name === '') return `There is no queue named '${routingKey}'.${suggestion(routingKey, [...vhost.queues.keys()])}`;
  const lost =
    alternate !== undefined && !vhost.exchanges.has(alternate)
      ? ` Its alternate exchange '${alternate}' does not exist.`
      : '';
  if (bindings.size === 0) return `Exchange '${name}' has no bindings.${lost}`;
  if (routingType(exchange) === 'headers') return `No binding of exchange '${name}' matches these headers.${lost}`;
  const keys = Array.from(bindings.values(), (binding) => binding.routingKey);
  return `No binding of exchange '${name}' matches routing key '${routingKey}'.${suggestion(routingKey, keys)}${lost}`;
}

function suggestion(typed: string, known: string[]): string {
  let best = { key: '', edits: Math.min(3, typed.length / 2 + 0.5) };
  for (const key of known) {
    const edits = distance(typed.toLowerCase(), key.toLowerCase());
    if (edits < best.edits) best = { key, edits };
  }
  return best.key ? ` Did you mean '${best.key}'?` : '';
}
