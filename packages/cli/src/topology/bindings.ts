import { Binding, TARGET_HEADER } from '#client';
import { headerFromJson, headerToJson, isJsonObject, stringifyExactJson } from '#conventions';
import { type ManagementApi, path } from '../remote/management-api.js';

/** A binding as the HTTP API shows it. */
export interface ListedBinding {
  readonly source: string;
  readonly destination: string;
  readonly destination_type: 'queue' | 'exchange';
  readonly routing_key: string;
  readonly arguments: Readonly<Record<string, unknown>>;
  /** The broker's name for it. Absent on one that is only declared. */
  readonly properties_key?: string;
}

export function asListed(binding: Binding): ListedBinding {
  return {
    source: binding.exchange,
    destination: binding.destination,
    destination_type: binding.destinationType,
    routing_key: binding.routingKey,
    arguments: headerToJson(binding.arguments) as ListedBinding['arguments'],
  };
}

/** RabbitMQ lists an argument without a value, which asks only that a header be present, as the text `undefined`. */
function argumentsOf(binding: ListedBinding): Record<string, unknown> {
  const entries = Object.entries(binding.arguments);
  return Object.fromEntries(entries.map(([name, value]) => [name, value === 'undefined' ? null : value]));
}

/** The same text for equal JSON values, whatever the order of their keys. */
export function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  if (!isJsonObject(value)) return stringifyExactJson(value ?? null);
  const names = Object.keys(value).sort();
  return `{${names.map((name) => `${JSON.stringify(name)}:${canonical(value[name])}`)}}`;
}

export function keyOf(binding: ListedBinding): string {
  const { source, destination_type, destination, routing_key } = binding;
  return canonical([source, destination_type, destination, routing_key, argumentsOf(binding)]);
}

/** JSON has lost the arguments' exact types, so one of `declared` is preferred. */
export function fromListed(binding: ListedBinding, declared: readonly Binding[]): Binding {
  const key = keyOf(binding);
  const { source: exchange, destination, destination_type: destinationType, routing_key: routingKey } = binding;
  const values = headerFromJson(argumentsOf(binding)) as Binding['arguments'];
  return (
    declared.find((each) => each.destination === destination && keyOf(asListed(each)) === key) ??
    new Binding({ exchange, destination, destinationType, routingKey, arguments: values })
  );
}

/** The broker's own way to the target of a delay, under any application's `delayPrefix`. */
export function isDelayBinding(binding: ListedBinding): boolean {
  return Object.hasOwn(binding.arguments, TARGET_HEADER);
}

export function bindingsTo(
  all: readonly ListedBinding[],
  type: ListedBinding['destination_type'],
  name: string,
): ListedBinding[] {
  return all.filter((binding) => binding.destination_type === type && binding.destination === name);
}

/** Over HTTP, since AMQP would silently keep a binding whose arguments differ in a type. */
export async function unbind(api: ManagementApi, binding: ListedBinding): Promise<void> {
  const { source, destination, destination_type: type, properties_key: key = '' } = binding;
  await api.send('DELETE', path`/bindings/${api.vhost}/e/${source}/${type.charAt(0)}/${destination}/${key}`, {
    subject: `binding of ${type} '${destination}' to '${source}' any more`,
  });
}
