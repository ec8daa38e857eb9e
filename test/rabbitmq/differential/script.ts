import type { Fields, MethodName } from '../../support/wire/index.js';
import { Declarations, exchanges, type Feature, features, graveOf, queues } from './declarations.js';
import { Dice } from './dice.js';
import { channelCount, type Step } from './step.js';

const length = 50;
/** Only this channel has a global prefetch, and it then consumes one queue: several would race for its credit. */
const globalQosChannel = 3;

/** The steps for a seed. Each seed turns on a few features, so that these meet each other often. */
export function script(seed: number, without: string[] = []): Step[] {
  return new Writer(new Dice(seed), without).write();
}

class Writer {
  private readonly steps: Step[] = [];
  private readonly enabled: Feature[];
  private readonly declarations: Declarations;
  private readonly queueDeclarations: Fields[];
  private readonly exchangeDeclarations: Fields[];
  private readonly bindings: Fields[] = [];
  private readonly readable: string[];
  private channel = 0;

  constructor(
    private readonly dice: Dice,
    without: string[],
  ) {
    this.enabled = features.filter((feature) => dice.percent(35) && !without.includes(feature));
    this.declarations = new Declarations(dice, this.has);
    this.queueDeclarations = queues.map((queue) => this.declarations.queue(queue));
    this.exchangeDeclarations = exchanges.map((exchange) => this.declarations.exchange(exchange));
    this.readable = this.has('dead-letters') ? [...queues, ...queues.map(graveOf)] : queues;
  }

  write(): Step[] {
    const { dice, has } = this;
    this.setUp();
    const moves: [number, () => void][] = [
      [30, () => this.publish()],
      [10, () => this.add('basic.get', { queue: this.queue(this.readable), noAck: dice.percent(20) })],
      [7, () => this.consume()],
      [24, () => this.settle()],
      [3, () => this.add('basic.cancel', {}, { choice: dice.below(100) })],
      [3, () => this.qos()],
      [2, () => this.add('basic.recover', { requeue: true })],
      [2, () => this.add('channel.close', { replyCode: 200 })],
      [1, () => this.addAlone('connection.close', { replyCode: 200 })],
      [8, () => this.changeTopology()],
      [has('confirms') ? 4 : 0, () => this.add('confirm.select')],
      [has('transactions') ? 12 : 0, () => this.add(dice.pick(['tx.select', 'tx.commit', 'tx.commit', 'tx.rollback']))],
      [has('mistakes') ? 10 : 0, () => this.mistake()],
    ];
    for (let move = 0; move < length; move++) {
      if (dice.percent(35)) this.channel = dice.below(channelCount);
      dice.weighted(moves)();
    }
    this.showWhatIsLeft();
    return this.steps;
  }

  private readonly has = (feature: Feature, chance = 100): boolean =>
    this.enabled.includes(feature) && this.dice.percent(chance);

  private add(method: MethodName, fields: Fields = {}, more: Partial<Step> = {}): void {
    this.steps.push({ channel: this.channel, method, fields, ...more });
  }

  /** A commit sends a queue its publishes, acks and requeues at once, and in RabbitMQ they then race. */
  private keepTransactionToOneKind(method: MethodName, requeue?: boolean): void {
    const own = this.steps.filter(({ channel }) => channel === this.channel);
    const last = (pattern: RegExp): number => own.findLastIndex((step) => pattern.test(step.method));
    if (last(/tx.select/) <= last(/close/)) return;
    const previous = own[last(/commit|rollback|close|publish|ack|reject/)];
    if (!previous?.method.startsWith('basic.')) return;
    if (previous.method !== method || previous.fields.requeue !== requeue)
      this.add(this.dice.percent(70) ? 'tx.commit' : 'tx.rollback');
  }

  /** For a step that may end the connection, whose two channels would then race to give their messages back. */
  private addAlone(method: MethodName, fields: Fields): void {
    this.add('channel.close', { replyCode: 200 }, { channel: this.channel ^ 1 });
    this.add(method, fields);
  }

  private queue(among = queues): string {
    if (this.has('mistakes', 4)) return this.dice.pick(['~missing', '']);
    return this.dice.percent(35) ? queues[0]! : this.dice.pick(among);
  }

  private exchange(): string {
    return this.dice.pick(this.has('mistakes', 6) ? ['~missing', ''] : exchanges);
  }

  private setUp(): void {
    for (const declaration of this.exchangeDeclarations) this.add('exchange.declare', declaration);
    for (const declaration of this.queueDeclarations) this.add('queue.declare', declaration);
    for (const queue of this.has('dead-letters') ? queues : []) {
      const grave = graveOf(queue);
      const backAgain = { 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': queue };
      this.add('exchange.declare', { exchange: grave, type: 'fanout' });
      this.add('queue.declare', { queue: grave, durable: true, arguments: backAgain });
      this.add('queue.bind', { queue: grave, exchange: grave });
    }
    for (let count = 0; count < 4; count++) this.bind();
    for (let channel = 0; channel < channelCount; channel++) {
      if (this.has('confirms', 60)) this.add('confirm.select', {}, { channel });
      else if (this.has('transactions', 60)) this.add('tx.select', {}, { channel });
    }
  }

  private publish(spoiled: Fields = {}): void {
    const { dice, has } = this;
    const route = dice.percent(60)
      ? { exchange: '', routingKey: this.queue() }
      : { exchange: this.exchange(), routingKey: dice.pick(['a', 'a', 'a.b', 'b', 'c.d.b', '']) };
    const properties: Fields = {};
    if (dice.percent(10)) properties.deliveryMode = 2;
    if (dice.percent(40)) properties.headers = this.declarations.headers();
    if (dice.percent(8)) properties.headers = { [dice.pick(['CC', 'BCC'])]: [dice.pick([...queues, 'a'])] };
    if (has('priority', 70)) properties.priority = dice.pick([0, 1, 2, 5, 200]);
    if (has('ttl', 25)) properties.expiration = String(this.declarations.ttl());
    const message = {
      body: `m${this.steps.length}${'.'.repeat(dice.below(5))}`,
      properties: { ...properties, ...spoiled },
    };
    this.keepTransactionToOneKind('basic.publish');
    this.add('basic.publish', { ...route, mandatory: dice.percent(40) }, { message });
  }

  private consume(): void {
    const { dice, has } = this;
    const global = this.channel === globalQosChannel && has('global-qos');
    if (dice.percent(50)) this.qos();
    const fields = {
      queue: global ? queues[0] : this.queue(this.readable),
      consumerTag: `c${this.steps.length}`,
      noAck: dice.percent(15),
      exclusive: has('temporary', 20),
      arguments: has('priority', 40) ? { 'x-priority': dice.pick([-1, 5]) } : {},
    };
    if (global && has('quorum')) this.addAlone('basic.consume', fields);
    else this.add('basic.consume', fields);
  }

  private qos(): void {
    const global = this.channel === globalQosChannel && this.has('global-qos', 70);
    this.add('basic.qos', { prefetchCount: this.dice.pick([0, 1, 1, 2, 3]), global });
  }

  private settle(more: Fields = {}): void {
    const { dice } = this;
    const [multiple, requeue] = [dice.percent(30), dice.percent(50)];
    const [method, fields] = dice.pick<[MethodName, Fields]>([
      ['basic.ack', { multiple }],
      ['basic.nack', { multiple, requeue }],
      ['basic.reject', { requeue }],
    ]);
    this.keepTransactionToOneKind(method, fields.requeue);
    this.add(method, { ...fields, ...more }, 'deliveryTag' in more ? {} : { choice: dice.below(100) });
  }

  private bind(): void {
    this.bindings.push({ queue: this.queue(), exchange: this.exchange(), ...this.declarations.binding() });
    this.add('queue.bind', this.bindings.at(-1));
  }

  private changeTopology(): void {
    const { dice, has } = this;
    const link = { source: this.exchange(), destination: this.exchange(), routingKey: dice.pick(['a', '#']) };
    const conditions = { ifUnused: dice.percent(30), ifEmpty: dice.percent(30) };
    dice.weighted<() => void>([
      [3, () => this.bind()],
      [2, () => this.add('queue.unbind', dice.pick(this.bindings))],
      [3, () => this.add('queue.declare', { ...dice.pick(this.queueDeclarations), passive: dice.percent(20) })],
      [2, () => this.add('exchange.declare', { ...dice.pick(this.exchangeDeclarations), passive: dice.percent(40) })],
      [2, () => this.add('queue.purge', { queue: this.queue() })],
      [2, () => this[has('quorum') ? 'addAlone' : 'add']('queue.delete', { queue: this.queue(), ...conditions })],
      [1, () => this.add('exchange.delete', { exchange: this.exchange(), ifUnused: conditions.ifUnused })],
      [has('exchange-bindings') ? 12 : 0, () => this.add(dice.percent(80) ? 'exchange.bind' : 'exchange.unbind', link)],
    ])();
  }

  private mistake(): void {
    const { dice, declarations } = this;
    const badProperties = [{ expiration: 'soon' }, { expiration: '-5' }, { userId: 'nobody' }, { headers: { BCC: 1 } }];
    dice.weighted<() => void>([
      [6, () => this.add('queue.declare', declarations.spoiled(dice.pick(this.queueDeclarations)))],
      [3, () => this.add('exchange.declare', declarations.exchange(dice.pick([...exchanges, 'amq.reserved', ''])))],
      [3, () => this.settle({ deliveryTag: dice.pick([0, 999]) })],
      [2, () => this.publish(dice.pick(badProperties))],
      [1, () => this.add('basic.cancel', { consumerTag: 'unknown' })],
      [
        1,
        () =>
          this.add('basic.consume', { queue: this.queue(), consumerTag: 'bad', arguments: { 'x-priority': 'top' } }),
      ],
      [1, () => this.add(dice.pick(['tx.commit', 'tx.rollback', 'tx.select', 'confirm.select']))],
      [1, () => this.addAlone(dice.pick(['basic.recover', 'channel.flow']), {})],
    ])();
  }

  private showWhatIsLeft(): void {
    for (let channel = 0; channel < channelCount; channel++) this.add('channel.close', { replyCode: 200 }, { channel });
    for (const queue of this.readable)
      this.add('basic.consume', { queue, consumerTag: queue, noAck: true }, { channel: 0 });
  }
}
