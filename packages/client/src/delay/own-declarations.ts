import { COPIES_SUFFIX, PARKED_SUFFIX } from '#conventions';
import type { Connection } from '../connection/connection.js';
import { explained } from '../connection/refusal.js';
import { declare, describe } from '../declaration/declare.js';
import { inOrder } from '../declaration/in-order.js';
import { BrokerError, hasCode } from '../errors.js';
import { Binding } from '../topology/binding.js';
import type { Declarable } from '../topology/declarable.js';
import { Queue } from '../topology/queue.js';

/** False also where the broker refuses to say. */
export function exists(connection: Connection, kind: 'queue' | 'exchange', name: string): Promise<boolean> {
  const check = connection.pool.use<unknown>((channel) =>
    kind === 'queue' ? channel.checkQueue(name) : channel.checkExchange(name),
  );
  return check.then(
    () => true,
    (error: unknown) => (error instanceof BrokerError ? false : Promise.reject(error)),
  );
}

/** Declares a queue or an exchange whose arguments say whose it is. Resolves to false if it is another's. */
export function claim(connection: Connection, part: Declarable): Promise<boolean> {
  return declare(connection, part).then(
    () => true,
    (error: unknown) => (hasCode(error, 'PRECONDITION_FAILED') ? false : Promise.reject(error)),
  );
}

/** Declares parts under the prefix of delays. Those that an operator has made need no permission to configure. */
export function declareOwn(connection: Connection, prefix: string, parts: readonly Declarable[]): Promise<void> {
  return inOrder(parts, async (part) => {
    try {
      await declare(connection, part);
    } catch (error) {
      // Any queue will do to keep messages in. And while its node is down, messages can still be delayed.
      const name = part instanceof Binding ? part.destination : part.name;
      const isKeeping = name === prefix + PARKED_SUFFIX || name === prefix + COPIES_SUFFIX;
      if (isKeeping && error instanceof BrokerError && !hasCode(error, 'ACCESS_REFUSED')) return;
      if (!hasCode(error, 'ACCESS_REFUSED')) throw error;
      const kind = part instanceof Queue ? 'queue' : 'exchange';
      if (!(part instanceof Binding) && (await exists(connection, kind, part.name))) return;
      const cure = `The user needs configure, write and read permission on names that start with "${prefix}.", or set delayPrefix to one that it may use.`;
      throw explained((error as Error).cause, `declare ${describe(part)} for delayed messages`, cure);
    }
  });
}
