import { JsonObject, readBinding } from '../../definitions/index.js';
import type { Api } from '../http/api.js';
import type { Call } from '../http/call.js';
import { found } from '../http/errors.js';
import { bindingsFrom, bindingsTo, bindingView, type ListedBinding, propertiesKey } from '../views/bindings.js';

export function bindingRoutes(api: Api): void {
  const list = (path: string, bindings: (call: Call) => ListedBinding[]): void =>
    api.get(path, (call) => call.list(bindings(call), bindingView));

  list('/api/bindings/:vhost?', (call) =>
    call
      .exchanges()
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .flatMap(bindingsFrom),
  );
  list('/api/queues/:vhost/:queue/bindings', (call) => bindingsTo(call.queue()));
  list('/api/exchanges/:vhost/:exchange/bindings/source', (call) => bindingsFrom(call.exchange()));
  list('/api/exchanges/:vhost/:exchange/bindings/destination', (call) => bindingsTo(call.exchange()));

  for (const kind of ['queue', 'exchange'] as const) {
    const path = `/api/bindings/:vhost/e/:exchange/${kind[0]}/:destination`;
    const destinationOf = (call: Call): string =>
      kind === 'queue' ? call.param('destination') : call.exchangeName('destination');
    const between = (call: Call): ListedBinding[] => {
      const target = call.vhost()[`${kind}s`].get(destinationOf(call));
      return target ? bindingsTo(target).filter(({ source }) => source === call.exchangeName()) : [];
    };
    const keyed = (call: Call): ListedBinding => found(withKey(between(call), call.param('key')));

    list(path, between);
    api.post(path, async (call) => {
      const ends = { source: call.exchangeName(), destination: destinationOf(call), destination_type: kind };
      const definition = readBinding(new JsonObject({ ...(await call.body()), ...ends }));
      const binding = call.session().topology.bind(definition);
      const location = [binding.destination, propertiesKey(binding)].map(encodeURIComponent).join('/');
      return new Response(null, { status: 201, headers: { location } });
    });
    api.get(`${path}/:key`, (call) => call.show(keyed(call), bindingView));
    api.delete(`${path}/:key`, (call) => call.session().topology.unbind(keyed(call)));
  }
}

/** Scripts also give the routing key as it is, where the listed key has it percent-encoded. */
function withKey(bindings: ListedBinding[], key: string): ListedBinding | undefined {
  return (
    bindings.find((binding) => propertiesKey(binding) === key) ??
    bindings.find(({ routingKey, arguments: args }) => routingKey === key && args.size === 0)
  );
}
