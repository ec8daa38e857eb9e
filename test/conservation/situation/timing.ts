import { anyThat, needAckTimeout } from './messages.js';

const DEFAULT_ACK_TIMEOUT = 30 * 60_000;

export const timing = {
  generate(dice, { realTime, messages }) {
    const short = dice.pick(realTime ? [1500, 2000] : [1000, 2000, 60_000]);
    const wanted = dice.has('ack-timeout', 30) && !messages.heavy;
    const slow = needAckTimeout(messages);
    // A message that is put back every 100 ms makes half an hour long, even on a simulated clock.
    const loops = anyThat(messages, 'requeues');
    const needed = slow && (realTime || loops);
    const ackTimeout = wanted || needed ? Math.min(short, loops ? 2000 : short) : undefined;
    const span = ackTimeout ?? (realTime || loops ? 1000 : DEFAULT_ACK_TIMEOUT);
    const pace = dice.pick([0, 0, 2, 10, 50]);
    const few = messages.list.filter(({ behaviour }) => behaviour === 'crawls').length <= 4;
    return {
      ackTimeout,
      setBy: ackTimeout && dice.pick(['policy', 'policy', 'argument']),
      /** The measure of a long wait: the ack timeout, wherever that is within reach. */
      span,
      pace: realTime && messages.list.length > 30 ? Math.min(pace, 2) : pace,
      crawl: Math.round(span / (few ? 3 : 10)),
    };
  },

  describe: ({ ackTimeout, setBy, pace, crawl }) =>
    `${ackTimeout ? `ack timeout of ${ackTimeout} ms by ${setBy}` : 'default ack timeout'}; ` +
    `a call takes ${pace} ms, and a crawling one ${crawl} ms`,
};
