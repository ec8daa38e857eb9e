import { Binding, type Contract, TYPE_ID } from '#client';
import { TopicPattern } from '#conventions';
import { InvalidListenerError } from '../errors.js';

/** What brings a contract's messages to a listener, unless its `own` bindings do so already. */
export function bindingFor(
  contract: Contract,
  queues: readonly string[],
  own: readonly Binding[],
): Binding | undefined {
  const { name, exchangeName: exchange, exchangeType, routingKey } = contract;
  const routesByKey = exchangeType === 'topic' || exchangeType === 'direct';
  const covers = (binding: Binding): boolean =>
    binding.exchange === exchange && (!routesByKey || new TopicPattern(binding.routingKey).matches(routingKey));
  if (own.some(covers)) return undefined;
  if (exchange === '') {
    if (queues.includes(routingKey)) return undefined;
    throw new InvalidListenerError(`${name} goes straight to the queue '${routingKey}'. Listen on that queue.`);
  }
  if (queues.length > 1)
    throw new InvalidListenerError(
      `${name} would be bound to ${queues.length} queues, and each message handled once for each. Bind one of them in ` +
        `bindings, or write @RabbitHandler({ contract: ${name}, bind: false }).`,
    );
  // Without arguments, a headers exchange would send everything.
  const match = exchangeType === 'headers' ? { 'x-match': 'all', [TYPE_ID]: name } : undefined;
  return new Binding({ destination: queues[0] as string, exchange, routingKey, arguments: match });
}
