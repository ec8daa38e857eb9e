import { type Fields, Typed } from '../../support/wire/index.js';
import type { Dice } from './dice.js';

export const features = [
  'mistakes',
  'confirms',
  'transactions',
  'dead-letters',
  'limits',
  'ttl',
  'priority',
  'quorum',
  'single-active',
  'temporary',
  'global-qos',
  'exchange-bindings',
] as const;
export type Feature = (typeof features)[number];

export const queues = ['~q0', '~q1', '~q2'];
export const exchanges = ['~x0', '~x1', '~x2'];

/** A queue's dead letters go to a queue of their own: were it shared, two queues would race to fill it. */
export const graveOf = (queue: string): string => `${queue}.grave`;

const badArguments: Fields[] = [
  { 'x-message-ttl': -1 },
  { 'x-message-ttl': '100' },
  { 'x-message-ttl': 1.5 },
  { 'x-expires': 0 },
  { 'x-expires': true },
  { 'x-max-length': -5 },
  { 'x-max-length-bytes': 'many' },
  { 'x-max-priority': 300 },
  { 'x-overflow': 'spill' },
  { 'x-overflow': 1 },
  { 'x-dead-letter-exchange': 7 },
  { 'x-dead-letter-routing-key': 'key' },
  { 'x-single-active-consumer': 'yes' },
  { 'x-queue-type': 'heap' },
  { 'x-queue-mode': 'idle' },
  { 'x-delivery-limit': 2 },
];

export class Declarations {
  constructor(
    private readonly dice: Dice,
    private readonly has: (feature: Feature, chance?: number) => boolean,
  ) {}

  queue(queue: string): Fields {
    const { dice, has } = this;
    const quorum = has('quorum', 60);
    const args: Fields = quorum ? { 'x-queue-type': 'quorum' } : {};
    if (has('dead-letters', 80)) {
      args['x-dead-letter-exchange'] = dice.percent(90) ? graveOf(queue) : '~missing';
      if (dice.percent(40)) args['x-dead-letter-routing-key'] = 'dead';
    }
    if (has('limits', 60)) {
      if (dice.percent(70)) args['x-max-length'] = new Typed(dice.pick(['b', 'I', 'l']), dice.below(4));
      else args['x-max-length-bytes'] = dice.below(20);
      // A quorum queue rejects publishes only some time after it is full.
      if (!quorum && dice.percent(60))
        args['x-overflow'] = dice.pick(['drop-head', 'reject-publish', 'reject-publish-dlx']);
    }
    if (has('ttl', 40)) args['x-message-ttl'] = this.ttl();
    if (!quorum && has('priority', 70)) args['x-max-priority'] = dice.pick([1, 3, 10]);
    if (quorum && dice.percent(50)) args['x-delivery-limit'] = dice.below(3);
    if (has('single-active', 50)) args['x-single-active-consumer'] = true;
    const temporary = !quorum && has('temporary', 50);
    const exclusive = temporary && dice.percent(40);
    return { queue, durable: !exclusive, exclusive, autoDelete: temporary && dice.percent(60), arguments: args };
  }

  /** A declaration with one thing changed or wrong. Which of several faults RabbitMQ names is not defined. */
  spoiled(declaration: Fields): Fields {
    const { dice } = this;
    const kept = Object.entries(declaration.arguments ?? {}).slice(0, -1);
    return dice.pick([
      { ...declaration, autoDelete: !declaration.autoDelete },
      { ...declaration, exclusive: !declaration.exclusive },
      { ...declaration, arguments: Object.fromEntries(kept) },
      { ...declaration, arguments: { ...declaration.arguments, 'x-expires': 600_000 } },
      { ...declaration, arguments: { ...declaration.arguments, note: 'unknown' } },
      { ...declaration, queue: 'amq.reserved' },
      { queue: '~spare', durable: true, arguments: dice.pick(badArguments) },
      { queue: '~spare', durable: true, arguments: dice.pick(badArguments) },
    ]);
  }

  exchange(exchange: string): Fields {
    const { dice, has } = this;
    return {
      exchange,
      type: dice.pick(['direct', 'fanout', 'topic', 'topic', 'headers']),
      durable: dice.percent(50),
      autoDelete: has('temporary', 30),
      internal: has('mistakes', 10),
      arguments: has('exchange-bindings', 40) ? { 'alternate-exchange': dice.pick([...exchanges, '~missing']) } : {},
    };
  }

  binding(): Fields {
    const { dice, has } = this;
    const match = has('mistakes', 5) ? 'some' : dice.pick(['all', 'any', 'any-with-x']);
    return {
      routingKey: dice.pick(['a', 'a', 'a.b', '#', '*', 'a.*', '#.b', '']),
      arguments: dice.percent(25) ? { 'x-match': match, ...this.headers() } : {},
    };
  }

  headers(): Fields {
    return this.dice.pick([{}, { k: 1 }, { k: new Typed('b', 1), m: 'x' }, { m: 'x' }, { k: '1' }, { 'x-k': true }]);
  }

  /**
   * At once or never, so that no outcome depends on timing. A quorum queue's expiry always does, and RabbitMQ is late to
   * notice that of a message which overtook others by its priority.
   */
  ttl(): number {
    return !this.has('quorum') && !this.has('priority') && this.dice.percent(60) ? 0 : 600_000;
  }
}
