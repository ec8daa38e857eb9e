import { AmqpError, needsDatabase } from '#client';
import { Annotation, siteOf } from '#context';
import type { Database, TransactionOptions } from '#database';

/** A running application that has a database. */
export interface DatabaseOwner {
  readonly database: Database;
  readonly isStarting: boolean;
  hasBean(instance: unknown): boolean;
}

type Method = (this: object, ...values: unknown[]) => unknown;

type AsyncMethodDecorator = <Found extends (...values: never[]) => PromiseLike<unknown>>(
  target: object,
  member: string | symbol,
  descriptor: TypedPropertyDescriptor<Found>,
) => void;

export const transactionalMethods = new Annotation<TransactionOptions>(['method']);
/** A process may run several applications, as tests do. */
export const owners = new Set<DatabaseOwner>();
const ownersOfBeans = new WeakMap<object, DatabaseOwner>();

function databaseOf(instance: object, site: string): Database {
  const all = [...owners];
  const known = ownersOfBeans.get(instance);
  // A bean is listed only once its start hooks have run.
  const found = (known && owners.has(known) ? known : undefined) ?? all.find((each) => each.hasBean(instance));
  if (found) ownersOfBeans.set(instance, found);
  const [only, other] = found ? [found] : all.length > 1 ? all.filter(({ isStarting }) => isStarting) : all;
  if (only && !other) return only.database;
  if (all.length === 0) throw needsDatabase(`${site} is @Transactional, and so`);
  throw new AmqpError(
    'NO_DATABASE',
    `${site} is @Transactional, and its object is a bean of none of the running applications. Use db.transaction.`,
  );
}

/** Runs the method in `db.transaction`, so that its queries and sends are committed together. It must be async. */
export function Transactional(options: TransactionOptions = {}): AsyncMethodDecorator {
  const record = transactionalMethods.decorator('Transactional', options);
  return (target: object, member: string | symbol, descriptor: PropertyDescriptor): void => {
    record(target, member, descriptor);
    const method = descriptor?.value as Method | undefined;
    if (typeof method !== 'function') return;
    const site = siteOf(target.constructor as never, member);
    async function inTransaction(this: object, ...values: unknown[]): Promise<unknown> {
      return databaseOf(this, site).transaction(() => method?.apply(this, values), options);
    }
    // Without recorded types, a handler's parameters are counted by its length.
    Object.defineProperties(inTransaction, { name: { value: method.name }, length: { value: method.length } });
    // Nest keeps a method's guards on the function itself.
    for (const key of Reflect.getOwnMetadataKeys(method))
      Reflect.defineMetadata(key, Reflect.getOwnMetadata(key, method), inTransaction);
    descriptor.value = inTransaction;
  };
}
