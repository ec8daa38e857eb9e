import { deletedNameIn } from './delay/deleted-exchange.js';
import { ReplyError } from './errors.js';
import type { BrokerModel } from './model.js';
import type { TopologyRecord } from './store.js';
import type { Vhost } from './vhost.js';

const DEPENDENCY_ORDER: readonly TopologyRecord['kind'][] = ['vhost', 'exchange', 'queue', 'binding'];

/** Declares the stored topology again. Each queue and delayed exchange then recovers its own messages. */
export function restoreTopology(model: BrokerModel, records: readonly TopologyRecord[]): void {
  for (const kind of DEPENDENCY_ORDER) {
    for (const record of records) {
      if (record.kind !== kind) continue;
      try {
        restore(model, record);
      } catch (cause) {
        if (!(cause instanceof ReplyError)) throw cause;
        const name = record.kind === 'binding' ? `from '${record.definition.source}'` : `'${record.definition.name}'`;
        const cure = 'Start with the exchangeTypes and delayedExchange options that it was declared under.';
        throw new Error(`The data directory's ${kind} ${name} cannot be restored: ${cause.reason}. ${cure}`, { cause });
      }
    }
  }
}

function restore(model: BrokerModel, record: TopologyRecord): unknown {
  if (record.kind === 'vhost') return model.addVhost(record.definition);
  const vhost = model.vhosts.get(record.vhost) as Vhost;
  if (record.kind === 'exchange') {
    const { definition } = record;
    return deletedNameIn(definition) === undefined
      ? vhost.declareExchange(definition)
      : vhost.resumeParking(definition);
  }
  return record.kind === 'queue' ? vhost.declareQueue(record.definition) : vhost.bind(record.definition);
}
