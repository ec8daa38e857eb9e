import { Binding, DirectExchange, FanoutExchange, Queue } from 'springhare';

export const QUEUE = 'orders';
export const EXCHANGE = 'shop';
export const KEY = 'order.placed';
export const DEAD_EXCHANGE = 'dead';
export const DEAD_QUEUE = 'orders.dead';
export const RECEIPTS = 'receipts';

const CLASSIC = { 'x-queue-type': 'classic' };
const deadQueue = (options, routingKey = KEY) => [
  new DirectExchange(DEAD_EXCHANGE),
  new Queue(DEAD_QUEUE, options),
  new Binding({ exchange: DEAD_EXCHANGE, destination: DEAD_QUEUE, routingKey }),
];
const catchAll = (options) => [
  new FanoutExchange(DEAD_EXCHANGE),
  new Queue(DEAD_QUEUE, options),
  new Binding({ exchange: DEAD_EXCHANGE, destination: DEAD_QUEUE }),
];

const DEAD_LETTER_ROUTES = {
  'a classic queue': () => deadQueue({ arguments: CLASSIC }),
  'a quorum queue': () => catchAll({ quorum: true }),
  'a full queue': () => catchAll({ arguments: CLASSIC, maxLength: 0, overflow: 'reject-publish' }),
  'no binding for the key': () => deadQueue({ arguments: CLASSIC }, 'other'),
  'a missing exchange': () => [],
};

export const queue = {
  generate(dice) {
    const type = dice.has('quorum', 60) ? 'quorum' : 'classic';
    const vhostDefault = dice.has('default-type', 20) ? 'quorum' : 'classic';
    const route = dice.pick(Object.keys(DEAD_LETTER_ROUTES));
    const setBy = dice.weighted([
      [3, 'argument'],
      [1, 'policy'],
    ]);
    return {
      type,
      vhostDefault,
      foreign: dice.has('foreign', 35),
      singleActive: dice.has('single-active', 15),
      deadLetters: dice.has('dead-letters', 45) ? { route, setBy } : undefined,
    };
  },

  describe: ({ type, vhostDefault, foreign, singleActive, deadLetters }) =>
    [
      `${type}, declared by ${foreign ? 'another client' : 'the application'}`,
      vhostDefault === 'quorum' && 'in a vhost whose default type is quorum',
      singleActive && 'single active consumer',
      deadLetters && `dead letters go by ${deadLetters.setBy} to ${deadLetters.route}`,
    ]
      .filter(Boolean)
      .join('; '),
};

export const hasDeadQueue = ({ queue }) => queue.deadLetters && queue.deadLetters.route !== 'a missing exchange';

export function topologyOf({ queue: { type, vhostDefault, singleActive, deadLetters }, timing, listener, delays }) {
  const work = new Queue(QUEUE, {
    arguments: type === vhostDefault ? {} : { 'x-queue-type': type },
    singleActiveConsumer: singleActive || undefined,
    deadLetterExchange: deadLetters?.setBy === 'argument' ? DEAD_EXCHANGE : undefined,
    consumerTimeout: timing.setBy === 'argument' ? timing.ackTimeout : undefined,
  });
  return [
    new DirectExchange(EXCHANGE, { delayed: delays?.inExchange }),
    work,
    new Binding({ exchange: EXCHANGE, destination: QUEUE, routingKey: KEY }),
    ...(deadLetters ? DEAD_LETTER_ROUTES[deadLetters.route]() : []),
    ...(listener.options.transacted ? [new Queue(RECEIPTS, { arguments: CLASSIC })] : []),
  ];
}
