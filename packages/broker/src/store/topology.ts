import { tableKey } from '../model/fields.js';
import type { TopologyRecord } from '../model/store.js';
import { decodeTable, encodeTable } from '../model/wire/table.js';

export const TOPOLOGY_KINDS = ['vhost', 'exchange', 'queue', 'binding'] as const;

/** A definition's fields beside its vhost, with the arguments as AMQP encodes them, so that their types survive. */
export interface StoredTopology {
  readonly vhost?: string;
  readonly arguments?: string;
}

export function identityOf(record: TopologyRecord): string[] {
  if (record.kind === 'vhost') return [record.definition.name];
  if (record.kind !== 'binding') return [record.vhost, record.definition.name];
  const { source, destinationType, destination, routingKey, arguments: table } = record.definition;
  return [record.vhost, source, destinationType, destination, routingKey, tableKey(table)];
}

// The fields are named one by one, so that a change to the model cannot change the format unnoticed.
export function encodeTopology(record: TopologyRecord): object {
  if (record.kind === 'vhost') {
    const { name, description, tags, defaultQueueType } = record.definition;
    return { name, description, tags, defaultQueueType };
  }
  const common = { vhost: record.vhost, arguments: encodeTable(record.definition.arguments).toString('base64') };
  if (record.kind === 'binding') {
    const { source, destinationType, destination, routingKey } = record.definition;
    return { ...common, source, destinationType, destination, routingKey };
  }
  const { name, durable, autoDelete } = record.definition;
  if (record.kind === 'queue') return { ...common, name, durable, autoDelete };
  return { ...common, name, durable, autoDelete, type: record.definition.type, internal: record.definition.internal };
}

export function decodeTopology(kind: TopologyRecord['kind'], stored: StoredTopology): TopologyRecord {
  if (kind === 'vhost') return { kind, definition: stored } as TopologyRecord;
  const { vhost, arguments: table = '', ...fields } = stored;
  return {
    kind,
    vhost,
    definition: { ...fields, arguments: decodeTable(Buffer.from(table, 'base64')) },
  } as TopologyRecord;
}
