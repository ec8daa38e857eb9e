import { deliveryLimitOf } from './policy.js';

/** Each kind's weight, and its own details. `play/events.ts` acts them out. */
const KINDS = {
  restart: [4, (dice) => ({ times: dice.percent(6) ? 24 : dice.pick([1, 1, 1, 2, 3, 6]) })],
  crash: [4, (dice) => ({ afterFrames: dice.below(12) })],
  'crash-loop': [1, (dice) => ({ times: dice.pick([3, 4, 7, 23]) })],
  cut: [4, (dice) => ({ afterFrames: dice.below(12), only: dice.pick([undefined, undefined, 0, 1]) })],
  alarm: [
    4,
    (dice) => ({
      lasts: dice.pick(['briefly', 'long', 'until-drained']),
      meanwhile: dice.pick([undefined, undefined, 'restart', 'crash', 'cut', 'send'].filter((it) => dice.allows(it))),
    }),
  ],
  list: [2, (dice) => ({ times: dice.pick([1, 6, 22]) })],
  replay: [2, () => ({})],
  send: [3, () => ({})],
};

/** Takes out what no client can defend against on a queue with a delivery limit. */
function withinDefence(list, limit) {
  // A message is copied once it has come back twice. Each blow that falls before the copy is made costs a return.
  let blows = limit - 2;
  for (const event of list) {
    if (event.afterFrames !== undefined && blows-- <= 0) event.afterFrames = undefined;
    // An alarm blocks the copy, and each ack timeout meanwhile costs a return.
    if (event.lasts === 'long' && limit <= 5) event.lasts = 'briefly';
  }
}

/** Keeps some messages back from the backlog, for the application to send while it runs. */
function shareOut(list, count) {
  const senders = list.filter(({ kind, meanwhile }) => kind === 'send' || meanwhile === 'send');
  const share = Math.floor(count / (senders.length + 1));
  for (const event of senders) event.count = share;
  return count - share * senders.length;
}

export const events = {
  generate(dice, situation) {
    const { messages, listener } = situation;
    const weights = Object.entries<any>(KINDS).map(([kind, [weight]]) => [weight, kind]);
    const all = Array.from({ length: dice.pick([0, 1, 1, 1, 2, 2, 3, 5]) }, () => {
      const kind = dice.weighted(weights);
      const afterCalls = dice.pick([0, 1, 3, dice.below(messages.list.length)]);
      return { kind, afterCalls, instance: dice.below(listener.instances), ...KINDS[kind][1](dice) };
    });
    // Only at the end is there sure to be something parked.
    if (dice.percent(20)) all.push({ kind: 'list', afterSettling: true, times: 22 });
    if (dice.percent(20)) all.push({ kind: 'replay', afterSettling: true });
    const list = all.filter(({ kind }) => dice.allows(kind));
    withinDefence(list, deliveryLimitOf(situation));
    return { list, backlog: shareOut(list, messages.list.length) };
  },

  describe({ list, backlog }) {
    const details = (event) =>
      Object.entries(event).flatMap(([name, value]) => (value === undefined ? [] : `${name} ${value}`));
    const told = list.map(({ kind, ...event }) => `${kind} (${details(event).join(', ')})`);
    return [`${backlog} messages wait at the start`, ...told].join(', then ');
  },
};
