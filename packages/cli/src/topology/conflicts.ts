import { DELAYED_TYPE, DELAYED_TYPE_ARGUMENT, type Exchange, Queue } from '#client';
import { headerToJson } from '#conventions';
import { canonical } from './bindings.js';
import type { BrokerState, JsonTable, ListedExchange, ListedQueue } from './broker-state.js';

/** A property or an argument in which the broker contradicts the module. `null` stands for none. */
export interface Change {
  readonly setting: string;
  readonly broker: unknown;
  readonly module: unknown;
}

/** The queue as the broker would list it. */
export function asListedQueue(queue: Queue, state: BrokerState): ListedQueue {
  const { name, durable, autoDelete, exclusive } = queue;
  const values = headerToJson(queue.arguments) as JsonTable;
  const type = String(values['x-queue-type'] ?? (durable && !autoDelete ? state.defaultQueueType : 'classic'));
  return { name, type, durable, auto_delete: autoDelete, exclusive, arguments: values };
}

function queueSettings({ type, durable, auto_delete, exclusive, arguments: values }: ListedQueue): JsonTable {
  return { type, durable, auto_delete, exclusive, ...values, 'x-queue-type': undefined };
}

/** A delayed exchange may be a plain one on the broker, where the ladder does the waiting. */
function exchangeSettings(listed: Omit<ListedExchange, 'name'>, mayDelay: boolean): JsonTable {
  const { type, durable, auto_delete, internal, arguments: values } = listed;
  const all = { type, durable, auto_delete, internal, ...values };
  if (!mayDelay || type !== DELAYED_TYPE) return all;
  return { ...all, type: values[DELAYED_TYPE_ARGUMENT], [DELAYED_TYPE_ARGUMENT]: undefined };
}

function between(broker: JsonTable, module: JsonTable): Change[] {
  return Object.keys({ ...broker, ...module })
    .map((setting) => ({ setting, broker: broker[setting] ?? null, module: module[setting] ?? null }))
    .filter((change) => canonical(change.broker) !== canonical(change.module));
}

/** `undefined` if the broker has nothing of that name. */
export function changesTo(wanted: Queue | Exchange, state: BrokerState): Change[] | undefined {
  if (wanted instanceof Queue) {
    const present = state.queues.get(wanted.name);
    return present && between(queueSettings(present), queueSettings(asListedQueue(wanted, state)));
  }
  const present = state.exchanges.get(wanted.name);
  const listed = { ...wanted, auto_delete: wanted.autoDelete, arguments: headerToJson(wanted.arguments) as JsonTable };
  return present && between(exchangeSettings(present, wanted.delayed), exchangeSettings(listed, false));
}
