export const flow = {
  /** Adds its options to the listener's. */
  generate(dice, { realTime, listener: { options }, timing, messages }) {
    const second = realTime ? 250 : 1000;
    const keys = dice.has('order-by', 20) && options.retry?.blocking !== false ? dice.pick([1, 3, 7]) : undefined;
    if (dice.has('rate-limit', 12))
      options.rateLimit = { max: dice.pick([2, 10]) * (messages.list.length > 30 ? 10 : 1), per: 50 };
    if (dice.has('timeout', 10) && !messages.heavy) options.timeout = Math.round(0.6 * timing.span);
    if (dice.has('jitter', 10)) options.retry = { ...options.retry, jitter: 0.2 };
    const hasBreaker = dice.has('breaker', 15);
    if (hasBreaker)
      options.breaker = { initialInterval: 50, maxInterval: 400, patience: 8 * second, giveUpAfter: 20 * second };
    const spell = (longest) => ({
      afterCalls: dice.below(messages.list.length),
      length: dice.pick([100, second, longest]),
    });
    return {
      keys,
      outage: hasBreaker && dice.has('outage', 70) ? spell(5 * second) : undefined,
      pause: dice.has('pause', 8) ? spell(realTime ? 2 * second : 2.5 * timing.span) : undefined,
    };
  },

  describe({ keys, outage, pause }) {
    const spell = (name, given) => given && `${name} of ${given.length} ms after ${given.afterCalls} calls`;
    return (
      [keys && `ordered by ${keys} keys`, spell('an outage', outage), spell('a pause', pause)]
        .filter(Boolean)
        .join('; ') || 'none'
    );
  },
};

export const keyOf = ({ flow: { keys } }, id: number): number => id % keys;

/** Whether the listener may rightly keep messages waiting. */
export const holdsMessages = ({ flow: { keys, pause }, listener: { options } }): boolean =>
  Boolean(keys || pause || options.breaker || options.rateLimit);

export function longestHold({ flow: { pause }, listener: { options } }): number {
  const { patience = 0, giveUpAfter = 0 } = options.breaker ?? {};
  return (pause?.length ?? 0) + patience + giveUpAfter;
}
