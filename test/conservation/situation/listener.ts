import { anyThat } from './messages.js';

export const listener = {
  generate(dice, { realTime, messages }) {
    const options: any = {};
    const maybe = (feature, chance, values) => {
      if (dice.has(feature, chance)) Object.assign(options, values);
    };
    // Messages that are put back for ever would fill a smaller prefetch, as the user asked.
    const prefetches = anyThat(messages, 'requeues') ? [5, 20, 250] : [1, 5, 20, 250];
    maybe('concurrency', 35, { concurrency: dice.pick([2, 4, 16]) });
    maybe('prefetch', 25, { prefetch: dice.pick(prefetches) });

    const quick = { initialInterval: 20, maxAttempts: dice.between(2, 4) };
    const retry: any = dice.percent(realTime ? 90 : 50) ? quick : {};
    if (dice.has('non-blocking', 20)) retry.blocking = false;
    if (Object.keys(retry).length > 0) options.retry = retry;

    // The items of a batch share its commit, and a manual ack comes before it.
    if (anyThat(messages, 'half-commits')) options.transacted = true;
    else maybe('batch', 15, { batch: { size: dice.pick([3, 10]), timeout: 20 } });
    maybe('transacted', 8, { transacted: true });
    if (!options.transacted) maybe('manual', 15, { ackMode: 'manual' });
    return { options, instances: dice.has('two-instances', 25) ? 2 : 1 };
  },

  describe: ({ options, instances }) =>
    `${instances === 1 ? 'one instance' : 'two instances'}, ${JSON.stringify(options)}`,
};

export function longestRetryWait({ listener: { options } }): number {
  const { initialInterval = 1000, maxAttempts = 3, jitter = 0 } = options.retry ?? {};
  return initialInterval * 2 ** (maxAttempts - 2) * (1 + jitter);
}
