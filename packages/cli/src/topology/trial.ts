import { Binding, CustomExchange, declare, type Exchange, messageOf, Queue } from '#client';
import { fromListed } from './bindings.js';
import type { BrokerState } from './broker-state.js';
import { TRIAL } from './names.js';
import { describeItem } from './show.js';
import type { Worker } from './worker.js';

export async function removeTrial(worker: Worker): Promise<void> {
  await worker.use((channel) => channel.deleteQueue(TRIAL, {}));
  await worker.use((channel) => channel.deleteExchange(TRIAL, {}));
}

async function declareLookalike({ connection }: Worker, wanted: Queue | Exchange, state: BrokerState): Promise<void> {
  const { durable, autoDelete, arguments: values } = wanted;
  if (wanted instanceof Queue) {
    await declare(connection, new Queue(TRIAL, { durable, autoDelete, arguments: values }));
    return;
  }
  const { type, delayed } = wanted;
  await declare(connection, new CustomExchange(TRIAL, type, { durable, delayed, arguments: values }));
  await declare(connection, new Queue(TRIAL));
  for (const listed of state.bindings.filter(({ source }) => source === wanted.name)) {
    const { routingKey, arguments: args } = fromListed(listed, []);
    await declare(connection, new Binding({ exchange: TRIAL, destination: TRIAL, routingKey, arguments: args }));
  }
}

/** Tries a definition under another name, so that the broker refuses it while the old one is still there. */
export async function trialHazards(worker: Worker, wanted: Queue | Exchange, state: BrokerState): Promise<string[]> {
  try {
    await declareLookalike(worker, wanted, state);
    return [];
  } catch (error) {
    if (!worker.connection.open) throw error;
    return [`The broker would not take the new ${describeItem(wanted)}. ${messageOf(error)}`];
  } finally {
    if (worker.connection.open) await removeTrial(worker);
  }
}
