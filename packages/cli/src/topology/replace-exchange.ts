import { type Binding, declare, type Exchange, hasCode } from '#client';
import { saveBindings, savedBindings } from './binding-store.js';
import { asListed, bindingsTo, fromListed, isDelayBinding, unbind } from './bindings.js';
import type { BrokerState } from './broker-state.js';
import { changesTo } from './conflicts.js';
import { DEFAULT_EXCHANGE } from './fence.js';
import { feederHazards, Refusal } from './hazards.js';
import { bindingStoreOf } from './names.js';
import { upstreamOfExchange } from './upstream.js';
import type { Worker } from './worker.js';

/** Deletes the exchange and declares it anew, with all its bindings. Every step can be repeated. */
export async function replaceExchange(worker: Worker, wanted: Exchange, declared: readonly Binding[]): Promise<void> {
  const { name } = wanted;
  const before = await worker.state();
  if (changesTo(wanted, before)?.length) await retire(worker, name, before);
  await declare(worker.connection, wanted);

  const saved = savedBindings(name, (await worker.state()).bindings);
  const all = [...saved, ...declared.filter(({ exchange }) => exchange === name).map(asListed)];
  // No message may get in before every way out is there.
  for (const binding of [
    ...all.filter(({ source }) => source === name),
    ...all.filter(({ source }) => source !== name),
  ]) {
    await declare(worker.connection, fromListed(binding, declared)).catch((error: unknown) => {
      // Its queue was temporary, and is gone or belongs to a new connection.
      if (!hasCode(error, 'NOT_FOUND') && !hasCode(error, 'RESOURCE_LOCKED')) throw error;
    });
  }
  await worker.use((channel) => channel.deleteExchange(bindingStoreOf(name), {}));
  await worker.relaxFence({});
}

async function retire(worker: Worker, name: string, before: BrokerState): Promise<void> {
  const upstream = upstreamOfExchange(name, before);
  const { exchanges, feeders } = upstream;
  const write = feeders.length > 0 ? [...exchanges, DEFAULT_EXCHANGE] : exchanges;
  await worker.raiseFence({ configure: [name], write, read: [name, ...feeders] });
  const reasons = await feederHazards(worker.connection, upstream, `exchange '${name}'`);
  if (reasons.length > 0) {
    await worker.relaxFence({});
    throw new Refusal(reasons, `Exchange '${name}' is as it was.`);
  }

  const { bindings } = await worker.state();
  const incoming = bindingsTo(bindings, 'exchange', name);
  await saveBindings(worker.connection, name, [...incoming, ...bindings.filter(({ source }) => source === name)]);
  // A delay that falls due from here on is parked, where it would otherwise meet an exchange without bindings.
  for (const binding of incoming.filter(isDelayBinding)) await unbind(worker.api, binding);
  await worker.use((channel) => channel.deleteExchange(name, {}));
}
