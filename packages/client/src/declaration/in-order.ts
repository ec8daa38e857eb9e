import { CONNECTION_LOST } from '../connection/refusal.js';
import { hasCode } from '../errors.js';
import { Binding } from '../topology/binding.js';
import type { Declarable } from '../topology/declarable.js';
import { Exchange } from '../topology/exchange.js';
import { Queue } from '../topology/queue.js';

/** Each lane takes a channel, so a small topology keeps to one. */
const DECLARATIONS_FOR_A_LANE = 4;
const MAX_LANES = 16;

/** Exchanges, then queues, then bindings. Those of a kind go side by side, so that they share the broker's flushes. */
export async function inOrder(
  declarables: readonly Declarable[],
  act: (each: Declarable) => Promise<void>,
): Promise<void> {
  for (const kind of [Exchange, Queue, Binding]) {
    const all = declarables.filter((declarable) => declarable instanceof kind);
    const failures: unknown[] = [];
    let next = 0;
    const lane = async (): Promise<void> => {
      while (next < all.length && failures.length === 0) {
        await act(all[next++] as Declarable).catch((error: unknown) => failures.push(error));
      }
    };
    await Promise.all(
      Array.from({ length: Math.min(Math.ceil(all.length / DECLARATIONS_FOR_A_LANE), MAX_LANES) }, lane),
    );
    // A refusal that ended the connection says more than the loss that the other lanes saw.
    if (failures.length > 0) throw failures.find((error) => !hasCode(error, CONNECTION_LOST)) ?? failures[0];
  }
}
