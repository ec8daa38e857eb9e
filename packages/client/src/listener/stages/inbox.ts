import { AmqpError, messageOf } from '../../errors.js';
import type { Message } from '../../message.js';
import type { InboxKey, ListenerSettings } from '../../options/types.js';
import { keyText } from '../../support/key-text.js';
import type { ListenerDatabase } from '../../transaction/listener-database.js';
import type { UnitOfWork } from '../../transaction/unit-of-work.js';
import type { Delivery } from '../delivery.js';
import type { Stage } from '../job.js';
import { ACK, type OutcomePolicy } from '../outcome.js';
import type { Settler } from '../settler.js';

const CURE = 'Have its sender set one, or say how to make a key, as in inbox: { key: (order) => order.id }.';

function keyOf(message: Message, payload: unknown, makeKey: InboxKey | undefined): string {
  const refuse = (why: string, cause?: unknown): never => {
    throw new AmqpError('NO_INBOX_KEY', why, { cause });
  };
  if (!makeKey)
    return message.properties.messageId || refuse(`The inbox needs a messageId, and the message has none. ${CURE}`);
  let key: unknown;
  try {
    key = makeKey(payload, message);
  } catch (cause) {
    refuse(`inbox.key failed: ${messageOf(cause)}`, cause);
  }
  return keyText(key, (expected) => new AmqpError('NO_INBOX_KEY', `What inbox.key gives must be ${expected}.`));
}

export interface InboxParts {
  readonly settings: ListenerSettings;
  readonly policy: OutcomePolicy;
  readonly settler: Settler;
}

interface Keyed {
  readonly delivery: Delivery;
  readonly payload: unknown;
  readonly key: string;
}

/** Records each message in the job's transaction, and leaves out those that are recorded already. */
export function inboxStage(database: ListenerDatabase, { settings, policy, settler }: InboxParts): Stage {
  /** Each queue has records of its own, and a batch may come from several. */
  async function unrecorded(unit: UnitOfWork, keyed: readonly Keyed[]): Promise<Keyed[]> {
    if (settings.inbox?.isolation) await database.isolate(unit, settings.inbox.isolation);
    const fresh = new Map<string, Set<string>>();
    for (const queue of [...new Set(keyed.map(({ delivery }) => delivery.queue))].sort()) {
      const keys = keyed.flatMap(({ delivery, key }) => (delivery.queue === queue ? key : []));
      fresh.set(queue, await database.record(unit, queue, keys, settings.timeout));
    }
    return keyed.filter(({ delivery, key }) => fresh.get(delivery.queue)?.delete(key));
  }

  return (next) => async (job) => {
    const { deliveries, first } = job;
    const payloads = settings.batch ? (job.payload as unknown[]) : [job.payload];
    let wanted: Keyed[];
    try {
      const keyed = deliveries.map((delivery, index) => {
        const payload = payloads[index];
        return { delivery, payload, key: keyOf(delivery.content, payload, settings.inbox?.key) };
      });
      wanted = await unrecorded(job.unit as UnitOfWork, keyed);
    } catch (error) {
      const isKeyless = error instanceof AmqpError && error.code === 'NO_INBOX_KEY';
      if (isKeyless && deliveries.length === 1) return policy.unreadable(first.message, error);
      return policy.failed(first.message, error, deliveries.length);
    }
    if (wanted.length === 0) return ACK;
    if (wanted.length < deliveries.length) {
      job.deliveries = wanted.map(({ delivery }) => delivery);
      job.payload = wanted.map(({ payload }) => payload);
      const kept = new Set(job.deliveries);
      for (const delivery of deliveries) if (!kept.has(delivery)) settler.settle(delivery, ACK);
    }
    return next(job);
  };
}
