import type { FieldTable } from './fields.js';

export interface VhostDefinition {
  readonly name: string;
  readonly description?: string;
  readonly tags?: readonly string[];
  /** The type of a queue that is declared without `x-queue-type`. */
  readonly defaultQueueType?: string;
}

export interface ExchangeDefinition {
  readonly name: string;
  readonly type: string;
  readonly durable: boolean;
  readonly autoDelete: boolean;
  readonly internal: boolean;
  readonly arguments: FieldTable;
}

export interface QueueDefinition {
  readonly name: string;
  readonly durable: boolean;
  readonly autoDelete: boolean;
  readonly arguments: FieldTable;
}

/** All five fields together identify a binding; `tableKey` gives the identity of the arguments. */
export interface BindingDefinition {
  readonly source: string;
  readonly destination: string;
  readonly destinationType: 'queue' | 'exchange';
  readonly routingKey: string;
  readonly arguments: FieldTable;
}
