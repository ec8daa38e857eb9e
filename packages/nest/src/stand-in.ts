import { type Class, lineage } from '#context';

type Method = (...values: unknown[]) => unknown;

export interface StandInParts<T> {
  /** The public members that are not on the prototype. */
  readonly fields: readonly string[];
  find(): T;
  /** What a call of a method has to wait for, if anything. */
  wait(): Promise<void> | undefined;
}

/**
 * An object of the class that passes everything on to the real one. Nest wants it for constructors, and the real one
 * can be made only after them, since providers may be its converters. Waiting for it there would be a cycle.
 */
export function standIn<T extends object>(type: Class<T>, { fields, find, wait }: StandInParts<T>): T {
  let real: T | undefined;
  const target = (): Record<PropertyKey, unknown> => {
    real ??= find();
    return real as Record<PropertyKey, unknown>;
  };
  const shell: T = Object.create(type.prototype);
  const passOn = (key: PropertyKey, isMethod: boolean): void => {
    const call = (values: unknown[]): unknown => (target()[key] as Method)(...values);
    const value: Method = (...values: unknown[]): unknown => wait()?.then(() => call(values)) ?? call(values);
    const member = isMethod ? { value, writable: true } : { get: (): unknown => target()[key] };
    Object.defineProperty(shell, key, { ...member, configurable: true });
  };
  for (const field of fields) passOn(field, false);
  for (const { prototype } of lineage(type).reverse())
    for (const key of Reflect.ownKeys(prototype))
      if (key !== 'constructor')
        passOn(key, typeof Object.getOwnPropertyDescriptor(prototype, key)?.value === 'function');
  return shell;
}
