import { ApiError, type ManagementApi, path } from '../remote/management-api.js';
import type { ListedBinding } from './bindings.js';

export type JsonTable = Readonly<Record<string, unknown>>;

interface Listed {
  readonly name: string;
  readonly type: string;
  readonly durable: boolean;
  readonly auto_delete: boolean;
  readonly arguments: JsonTable;
}

export interface ListedExchange extends Listed {
  readonly internal: boolean;
}

/** On RabbitMQ, the figures are seconds old, and absent at first. */
export interface ListedQueue extends Listed {
  readonly exclusive: boolean;
  readonly messages?: number;
  readonly message_bytes?: number;
  /** Dead letters that a quorum queue keeps until their target takes them. */
  readonly messages_dlx?: number;
}

export interface Policy {
  readonly pattern: string;
  readonly 'apply-to': string;
  readonly priority: number;
  readonly definition: JsonTable;
}

/** One vhost, as the HTTP API lists it. */
export interface BrokerState {
  readonly queues: ReadonlyMap<string, ListedQueue>;
  readonly exchanges: ReadonlyMap<string, ListedExchange>;
  /** Without those of the default exchange. */
  readonly bindings: readonly ListedBinding[];
  readonly defaultQueueType: string;
  /** Both lists are empty for a user who may not see them. */
  readonly policies: readonly Policy[];
  readonly operatorPolicies: readonly Policy[];
}

const QUEUE_COLUMNS = 'name,type,durable,auto_delete,exclusive,arguments,messages,message_bytes,messages_dlx';

/** An empty list for a user whose tags do not allow the request. */
export function listIfAllowed<T>(api: ManagementApi, resource: string): Promise<T[]> {
  return api.get<T[]>(resource).catch((error: unknown) => {
    if (error instanceof ApiError && [401, 403].includes(error.status)) return [];
    throw error;
  });
}

const byName = <T extends Listed>(items: T[]): Map<string, T> => new Map(items.map((item) => [item.name, item]));

export async function readState(api: ManagementApi): Promise<BrokerState> {
  const { vhost } = api;
  const [queues, exchanges, bindings, vhosts, policies, operatorPolicies] = await Promise.all([
    api.get<ListedQueue[]>(`${path`/queues/${vhost}`}?columns=${QUEUE_COLUMNS}`),
    api.get<ListedExchange[]>(path`/exchanges/${vhost}?disable_stats=true`),
    api.get<ListedBinding[]>(path`/bindings/${vhost}`),
    api.get<{ name: string; default_queue_type?: string }[]>('/vhosts?columns=name,default_queue_type'),
    listIfAllowed<Policy>(api, path`/policies/${vhost}`),
    listIfAllowed<Policy>(api, path`/operator-policies/${vhost}`),
  ]);
  const type = vhosts.find(({ name }) => name === vhost)?.default_queue_type;
  return {
    queues: byName(queues),
    exchanges: byName(exchanges),
    bindings: bindings.filter(({ source }) => source !== ''),
    defaultQueueType: type && type !== 'undefined' ? type : 'classic',
    policies,
    operatorPolicies,
  };
}
