import { invalidOption } from '../options/resolve.js';
import type { Binding, DestinationType } from './binding.js';
import type { Exchange } from './exchange.js';
import type { Queue } from './queue.js';

export type Arguments = Record<string, unknown>;

export type Declarable = Queue | Exchange | Binding;

/** Tells a queue from an exchange of the same name. */
export type DestinationKey = `${DestinationType}:${string}`;

/** Lets one bean declare any number of queues, exchanges and bindings. */
export class Declarables {
  readonly declarables: readonly Declarable[];

  constructor(...items: readonly (Declarable | Declarables | readonly Declarable[])[]) {
    this.declarables = items.flatMap((item) => (item instanceof Declarables ? item.declarables : item));
  }
}

export const MAX_NAME_BYTES = 255;

export function checkName(kind: string, name: unknown): void {
  if (typeof name !== 'string') throw invalidOption(`The name of a ${kind} must be text, not ${typeof name}.`);
  if (Buffer.byteLength(name) > MAX_NAME_BYTES) {
    throw invalidOption(`The ${kind} "${name.slice(0, 40)}…" is longer than ${MAX_NAME_BYTES} bytes.`);
  }
}
