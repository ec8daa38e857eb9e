import { COPIES_SUFFIX, PARKED_SUFFIX } from '#conventions';
import type { Connection } from '../connection/connection.js';
import { explained } from '../connection/refusal.js';
import { declare, describe } from '../declaration/declare.js';
import { inOrder } from '../declaration/in-order.js';
import { BrokerError, hasCode, messageOf } from '../errors.js';
import { Binding } from '../topology/binding.js';
import type { Declarable } from '../topology/declarable.js';
import { Exchange } from '../topology/exchange.js';
import { Queue } from '../topology/queue.js';
import { SIGN_SUFFIX } from './delay-topology.js';

/** RabbitMQ logs each refusal, so after the first, parts are looked for before they are declared. */
const refusedOn = new WeakSet<Connection>();

const declaredAt = new WeakMap<Connection, number>();
const STARTS_WITHIN = 5000;

/** RabbitMQ answers the declaration of a quorum queue that another client is still making, and nacks what is sent to it. */
export function mayStillBeStarting(connection: Connection): boolean {
  return performance.now() - (declaredAt.get(connection) ?? Number.NEGATIVE_INFINITY) < STARTS_WITHIN;
}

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
    const isThere = async (): Promise<boolean> =>
      !(part instanceof Binding) && exists(connection, part instanceof Queue ? 'queue' : 'exchange', part.name);
    if (refusedOn.has(connection) && (await isThere())) return;
    try {
      await declare(connection, part);
      declaredAt.set(connection, performance.now());
    } catch (error) {
      // Another application's look deletes the sign for as long as it has no binding.
      if (part instanceof Binding && part.exchange === prefix + SIGN_SUFFIX && hasCode(error, 'NOT_FOUND')) {
        const sign = parts.filter((each) => each === part || (each instanceof Exchange && each.name === part.exchange));
        if (messageOf(error).includes(`'${part.exchange}'`)) return declareOwn(connection, prefix, sign);
      }
      // Any queue will do to keep messages in. And while its node is down, messages can still be delayed.
      const name = part instanceof Binding ? part.destination : part.name;
      const isKeeping = name === prefix + PARKED_SUFFIX || name === prefix + COPIES_SUFFIX;
      if (isKeeping && error instanceof BrokerError && !hasCode(error, 'ACCESS_REFUSED')) return;
      if (!hasCode(error, 'ACCESS_REFUSED')) throw error;
      refusedOn.add(connection);
      if (await isThere()) return;
      const cure = `The user needs configure, write and read permission on names that start with "${prefix}.", or set delayPrefix to one that it may use.`;
      throw explained((error as Error).cause, `declare ${describe(part)} for delayed messages`, cure);
    }
  });
}
