import { Counters } from '../../model/counters.js';
import type { Exchange } from '../../model/exchange.js';
import type { BrokerModel } from '../../model/model.js';
import type { Channel } from '../../model/session/channel.js';
import type { Session } from '../../model/session/session.js';
import type { Vhost } from '../../model/vhost.js';
import { HOUR, PERIOD, Sampler, Ticks } from './sampler.js';

export interface HasCounters {
  readonly counters: Counters;
}

export interface HasDepth {
  readonly messageCount: number;
  readonly unackedCount: number;
}

const QUEUE_FLOW = {
  publish: ({ counters }: HasCounters) => counters.publish,
  deliver: ({ counters }: HasCounters) => counters.deliver,
  deliver_no_ack: ({ counters }: HasCounters) => counters.deliverNoAck,
  get: ({ counters }: HasCounters) => counters.get,
  get_no_ack: ({ counters }: HasCounters) => counters.getNoAck,
  get_empty: ({ counters }: HasCounters) => counters.getEmpty,
  deliver_get: ({ counters: all }: HasCounters) => all.deliver + all.deliverNoAck + all.get + all.getNoAck,
  redeliver: ({ counters }: HasCounters) => counters.redeliver,
  ack: ({ counters }: HasCounters) => counters.ack,
};

const FLOW = {
  ...QUEUE_FLOW,
  confirm: ({ counters }: HasCounters) => counters.confirm,
  return_unroutable: ({ counters }: HasCounters) => counters.returnUnroutable,
  drop_unroutable: ({ counters }: HasCounters) => counters.dropUnroutable,
};

const DEPTH = {
  messages: (queue: HasDepth) => queue.messageCount + queue.unackedCount,
  messages_ready: (queue: HasDepth) => queue.messageCount,
  messages_unacknowledged: (queue: HasDepth) => queue.unackedCount,
};

/** The sum over some vhosts. */
export class Totals implements HasCounters, HasDepth {
  counters = new Counters();
  messageCount = 0;
  unackedCount = 0;
  private vhosts: readonly Vhost[] = [];
  /** What deleted vhosts had counted, so that the counters never fall. */
  private readonly retired = new Counters();

  update(vhosts: readonly Vhost[]): this {
    for (const vhost of this.vhosts)
      if (vhost.model.vhosts.get(vhost.name) !== vhost) add(this.retired, vhost.counters);
    this.vhosts = vhosts;
    this.counters = add(new Counters(), this.retired);
    this.messageCount = this.unackedCount = 0;
    for (const { counters, queues } of vhosts) {
      add(this.counters, counters);
      for (const queue of queues.values()) {
        this.messageCount += queue.messageCount;
        this.unackedCount += queue.unackedCount;
      }
    }
    return this;
  }
}

function add(sum: Counters, more: Counters): Counters {
  for (const name of Object.keys(sum) as Exclude<keyof Counters, 'countDelivery'>[]) sum[name] += more[name];
  return sum;
}

/** Samples the model's counters every period, under RabbitMQ's names for them. */
export class Statistics {
  private readonly ticks = new Ticks();
  readonly queueFlow = new Sampler(this.ticks, QUEUE_FLOW);
  readonly queueDepth = new Sampler(this.ticks, DEPTH);
  readonly channelFlow = new Sampler(this.ticks, FLOW);
  readonly totalFlow = new Sampler(this.ticks, FLOW, HOUR);
  readonly totalDepth = new Sampler(this.ticks, DEPTH, HOUR);
  readonly exchangeFlow = new Sampler(this.ticks, {
    publish_in: (exchange: Exchange) => exchange.publishIn,
    publish_out: (exchange: Exchange) => exchange.publishOut,
  });
  readonly traffic = new Sampler(this.ticks, {
    recv_oct: ({ connection }: Session) => connection?.socket.bytesRead ?? 0,
    send_oct: ({ connection }: Session) => connection?.socket.bytesWritten ?? 0,
  });
  readonly startedAt = Date.now();
  private readonly whole = new Totals();
  private readonly byVhost = new WeakMap<Vhost, Totals>();
  /** For each user who sees only some vhosts, and has asked for an overview. */
  private readonly byUser = new Map<string, Totals>();
  private readonly timer = setInterval(() => this.sample(), PERIOD).unref();

  constructor(private readonly model: BrokerModel) {
    this.sample();
  }

  connections(): Session[] {
    return [...this.model.sessions].filter((session) => session.connection);
  }

  total(): Totals {
    return this.whole.update([...this.model.vhosts.values()]);
  }

  totalOf(vhost: Vhost): Totals {
    const totals = this.byVhost.get(vhost) ?? new Totals();
    this.byVhost.set(vhost, totals);
    return totals.update([vhost]);
  }

  /** Over the vhosts that the user may enter. */
  totalFor(user: string): Totals {
    const { vhosts, access } = this.model;
    const known = this.byUser.get(user);
    const totals = (known ?? new Totals()).update(
      [...vhosts.values()].filter(({ name }) => access.mayEnter(user, name)),
    );
    this.byUser.set(user, totals);
    if (!known) for (const sampler of [this.totalFlow, this.totalDepth]) sampler.startNow(totals);
    return totals;
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private sample(): void {
    this.ticks.advance(Date.now());
    const totals = [this.total(), ...Array.from(this.byUser.keys(), (user) => this.totalFor(user))];
    for (const vhost of this.model.vhosts.values()) {
      totals.push(this.totalOf(vhost));
      this.queueFlow.sample(vhost.queues.values());
      this.queueDepth.sample(vhost.queues.values());
      this.exchangeFlow.sample(vhost.exchanges.values());
    }
    this.totalFlow.sample(totals);
    this.totalDepth.sample(totals);
    const connections = this.connections();
    this.traffic.sample(connections);
    this.channelFlow.sample(channelsOf(connections));
  }
}

export function channelsOf(connections: readonly Session[]): Channel[] {
  return connections.flatMap(({ channels }) => [...channels.values()]);
}
