// A stored format: an exchange that has a binding to itself for each that it remembers, with its JSON as an argument.
import { Binding, type Connection, declare, FanoutExchange } from '#client';
import { parseExactJson, stringifyExactJson } from '#conventions';
import { bindingsTo, type ListedBinding } from './bindings.js';
import { bindingStoreOf } from './names.js';

const SAVED = 'saved';

export async function saveBindings(
  connection: Connection,
  exchange: string,
  bindings: readonly ListedBinding[],
): Promise<void> {
  const store = bindingStoreOf(exchange);
  await declare(connection, new FanoutExchange(store, { internal: true }));
  for (const binding of bindings) {
    const values = { [SAVED]: stringifyExactJson(binding) };
    const record = new Binding({ exchange: store, destination: store, destinationType: 'exchange', arguments: values });
    await declare(connection, record);
  }
}

export function savedBindings(exchange: string, all: readonly ListedBinding[]): ListedBinding[] {
  const records = bindingsTo(all, 'exchange', bindingStoreOf(exchange));
  return records.map((record) => parseExactJson(String(record.arguments[SAVED])) as ListedBinding);
}
