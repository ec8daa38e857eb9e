import { Binding, type Connection, type Declarable, declare, type Exchange, inOrder, messageOf, Queue } from '#client';
import type { RemoteOptions } from '../remote/address.js';
import { withConnection } from '../remote/client.js';
import { ManagementApi } from '../remote/management-api.js';
import { keyOf, unbind } from './bindings.js';
import { readState } from './broker-state.js';
import { changesTo } from './conflicts.js';
import { type Difference, kindOf } from './difference.js';
import { exchangeHazards, queueHazards, Refusal, vhostHazards } from './hazards.js';
import { replaceExchange } from './replace-exchange.js';
import { type Moved, QueueReplacement } from './replace-queue.js';
import { removeTrial, trialHazards } from './trial.js';
import { type Worker, withWorker } from './worker.js';

export interface ApplyOptions extends RemoteOptions {
  dropTemporary?: boolean;
}

export interface Replaced extends Partial<Moved> {
  readonly kind: 'queue' | 'exchange';
  readonly name: string;
}

export interface Applied {
  readonly declared: number;
  readonly replaced: readonly Replaced[];
  readonly unbound: number;
}

const UNCHANGED = 'Nothing was changed.';

/** Whether applying holds publishers off and closes connections. */
export function disturbsClients({ conflicts, inProgress }: Difference): boolean {
  return conflicts.length > 0 || inProgress;
}

/** Changes nothing, and throws if applying could lose a message. */
export async function requireSafe(difference: Difference, options: ApplyOptions): Promise<void> {
  if (!disturbsClients(difference)) return;
  const { state, conflicts, unfinished, foreignHelpers } = difference;
  const reasons = await vhostHazards(new ManagementApi(options), state, options.dropTemporary ?? false);
  for (const name of foreignHelpers)
    reasons.push(`'${name}' belongs to an unfinished apply of another module. Finish that one first.`);
  await withConnection(options, async (connection) => {
    for (const { wanted } of conflicts) {
      // What has been begun is safest finished.
      if (unfinished.includes(wanted)) continue;
      const found =
        wanted instanceof Queue ? queueHazards(connection, wanted, state) : exchangeHazards(connection, wanted, state);
      reasons.push(...(await found));
    }
  });
  if (reasons.length > 0) throw new Refusal(reasons, UNCHANGED);
}

function declareAll(connection: Connection, items: readonly Declarable[]): Promise<void> {
  return inOrder(items, async (item) => void (await declare(connection, item)));
}

async function replace(worker: Worker, item: Queue | Exchange, declared: readonly Binding[]): Promise<Replaced> {
  const replaced = { kind: kindOf(item), name: item.name };
  try {
    if (item instanceof Queue) return { ...replaced, ...(await new QueueReplacement(worker, item, declared).run()) };
    await replaceExchange(worker, item, declared);
    return replaced;
  } catch (cause) {
    if (cause instanceof Refusal) throw cause;
    const advice = `Run this command again to finish ${replaced.kind} '${item.name}'. Until then, sends may be refused.`;
    throw new Error(`${messageOf(cause)}\n${advice}`, { cause });
  }
}

async function replaceAll(worker: Worker, difference: Difference): Promise<Replaced[]> {
  const { state, conflicts, unfinished, missing, declaredBindings } = difference;
  await removeTrial(worker);
  const reasons: string[] = [];
  for (const { wanted } of conflicts) reasons.push(...(await trialHazards(worker, wanted, state)));
  if (reasons.length > 0) throw new Refusal(reasons, UNCHANGED);

  const replaced: Replaced[] = [];
  for (const item of unfinished) replaced.push(await replace(worker, item, declaredBindings));
  await worker.relaxFence({});
  // A new definition may lead to these, as its dead-letter exchange or by a binding.
  await declareAll(
    worker.connection,
    missing.filter((item) => !(item instanceof Binding)),
  );
  for (const { wanted } of conflicts) {
    const now = await worker.state();
    if (!changesTo(wanted, now)?.length) continue;
    // The module has changed since the interrupted run, so this replacement has had no check.
    if (unfinished.includes(wanted))
      throw new Error(`The interrupted apply is finished. Run this command again to change '${wanted.name}'.`);
    replaced.push(await replace(worker, wanted, declaredBindings));
  }
  return replaced;
}

/** Makes the broker match. Call `requireSafe` first. */
export async function applyDifference(difference: Difference, options: ApplyOptions): Promise<Applied> {
  const { missing, declaredBindings } = difference;
  const stale = new Set(difference.stale.map(keyOf));
  const finish = async (connection: Connection, api: ManagementApi, replaced: Replaced[]): Promise<Applied> => {
    // New bindings come first, so that a message whose key has changed always has a route.
    await declareAll(connection, missing);
    // Listed anew, since a replacement may have given a binding another key.
    const leaving = (await readState(api)).bindings.filter((binding) => stale.has(keyOf(binding)));
    for (const binding of leaving) await unbind(api, binding);
    // JSON cannot show every argument, so a declared binding may have been taken for a stale one.
    if (leaving.length > 0) await declareAll(connection, declaredBindings);
    return { declared: missing.length, replaced, unbound: leaving.length };
  };
  if (!disturbsClients(difference))
    return withConnection(options, (connection) => finish(connection, new ManagementApi(options), []));
  return withWorker(options, async (worker) =>
    finish(worker.connection, worker.api, await replaceAll(worker, difference)),
  );
}
