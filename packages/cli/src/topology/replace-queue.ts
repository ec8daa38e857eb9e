import { Binding, declare, FanoutExchange, type Queue } from '#client';
import { MOVE_PREFIX } from '#conventions';
import { withProgress } from '../output/progress.js';
import { bindingsTo, fromListed, type ListedBinding, unbind } from './bindings.js';
import type { BrokerState, ListedQueue } from './broker-state.js';
import { asListedQueue } from './conflicts.js';
import { DEFAULT_EXCHANGE, type Fence } from './fence.js';
import { type Backlog, feederHazards, fitHazards, Refusal, shortensLife } from './hazards.js';
import { holdingQueueFor } from './holding-queue.js';
import { catchUp, drain, type Route, type Tally } from './mover.js';
import { type MoveNames, moveNamesOf } from './names.js';
import { type QueueRules, rulesOf } from './policies.js';
import { FIGURES_TIMEOUT, SizeReader } from './size-reader.js';
import { upstreamOfQueue } from './upstream.js';
import { waitUntil } from './wait.js';
import type { Worker } from './worker.js';

const MOST_IN_FLIGHT = 500;
const BYTES_IN_FLIGHT = 64 * 2 ** 20;

export interface Moved {
  /** How many messages this run brought back to the queue. */
  readonly messages: number;
  /** The most duplicates that this run can have made. */
  readonly redelivered: number;
}

const isBounded = ({ maxLength, maxBytes }: QueueRules): boolean => Math.min(maxLength, maxBytes) < Infinity;

/**
 * Moves a queue's messages to a holding queue, declares it anew and moves them back. At any moment they are in one
 * line across the two queues, which publishers join at its end. Every step can be repeated.
 */
export class QueueReplacement {
  private readonly name: string;
  private readonly names: MoveNames;
  private readonly outward: Tally = { done: 0, bytes: 0, redelivered: 0 };
  private readonly homeward: Tally = { done: 0, bytes: 0, redelivered: 0 };

  constructor(
    private readonly worker: Worker,
    private readonly wanted: Queue,
    private readonly declaredBindings: readonly Binding[],
  ) {
    this.name = wanted.name;
    this.names = moveNamesOf(wanted.name);
  }

  async run(): Promise<Moved> {
    const { worker, name, names } = this;
    const state = await worker.state();
    let reasons: string[] = [];
    if (!state.exchanges.has(names.back)) {
      const old = state.queues.get(name);
      if (old) reasons = await withProgress(`Emptying '${name}'`, () => this.retire(old, state), this.outward);
    }
    if ((await worker.state()).queues.has(names.holding))
      await withProgress(`Refilling '${name}'`, () => this.refill(), this.homeward);
    await worker.use((channel) => channel.deleteExchange(names.back, {}));
    await worker.relaxFence({});
    if (reasons.length > 0) throw new Refusal(reasons, `Queue '${name}' is as it was, with all its messages.`);
    return { messages: this.homeward.done, redelivered: this.outward.redelivered + this.homeward.redelivered };
  }

  /** Empties the old queue and deletes it, unless it resolves to reasons against that. */
  private async retire(old: ListedQueue, state: BrokerState): Promise<string[]> {
    const { worker, name, names } = this;
    const { connection } = worker;
    const next = asListedQueue(this.wanted, state);
    const [oldRules, nextRules] = [rulesOf(old, state), rulesOf(next, state)];
    if (!state.queues.has(names.holding)) await declare(connection, holdingQueueFor(old, next, state));
    const route = await this.openRoute(name, names.out, names.holding, state);
    // Emptying a queue makes room in it, and publishers would then add more than can go back.
    if (![oldRules, nextRules].some(isBounded) && !shortensLife(oldRules, nextRules))
      await catchUp(connection, route, this.outward, route.window);
    await this.handOver(route, names.holding, this.outward);

    const reasons = [
      ...fitHazards(name, oldRules, nextRules, await this.heldBacklog(nextRules)),
      ...(await feederHazards(connection, upstreamOfQueue(name, await worker.state()), `queue '${name}'`)),
    ];
    if (reasons.length > 0) return reasons;
    await drain(connection, route, this.outward);
    await this.deleteEmpty(old);
    return [];
  }

  private async refill(): Promise<void> {
    const { worker, name, names } = this;
    if (!(await worker.state()).queues.has(name)) await declare(worker.connection, this.wanted);
    const state = await worker.state();
    const route = await this.openRoute(names.holding, names.back, name, state);
    // With a binding, an earlier run was in its last step, where publishers must stay out.
    if (this.bindingsOf(name, state).length === 0) {
      const closed = this.fullFence(state);
      const bounded = isBounded(rulesOf(state.queues.get(name) as ListedQueue, state));
      // A send straight to the queue, or through a binding that an application makes, would overtake the backlog.
      await worker.relaxFence({ write: bounded ? closed.write : [name, DEFAULT_EXCHANGE] });
      await catchUp(worker.connection, route, this.homeward, route.window);
    }
    await this.handOver(route, name, this.homeward);
    await worker.use((channel) => channel.deleteExchange(names.out, {}));
    await this.deleteEmpty(state.queues.get(names.holding) as ListedQueue);
  }

  /** With publishers held off, moves the last messages and then the bindings. */
  private async handOver(route: Route, to: string, tally: Tally): Promise<void> {
    const { worker, name } = this;
    await worker.raiseFence(this.fullFence(await worker.state()));
    // Dead letters and delays pass any fence. The queue may never stay empty while it is bound.
    await catchUp(worker.connection, route, tally, 0);
    const bindings = this.bindingsOf(route.from, await worker.state());
    // For their sake too, each binding is on both queues before it leaves one.
    for (const listed of bindings) {
      const binding = fromListed({ ...listed, destination: name }, this.declaredBindings);
      await declare(worker.connection, new Binding({ ...binding, destination: to }));
      await unbind(worker.api, listed);
    }
    await drain(worker.connection, route, tally);
  }

  private fullFence(state: BrokerState): Required<Fence> {
    const { name } = this;
    const { exchanges, feeders } = upstreamOfQueue(name, state);
    // A feeder's consumer could hide a message by holding it.
    return { configure: [name], write: [name, DEFAULT_EXCHANGE, ...exchanges], read: [name, ...feeders] };
  }

  private bindingsOf(queue: string, state: BrokerState): ListedBinding[] {
    return bindingsTo(state.bindings, 'queue', queue).filter(({ source }) => !source.startsWith(MOVE_PREFIX));
  }

  /** Through an exchange, a copy keeps its routing key, which its consumers and its dead-letter route go by. */
  private async openRoute(from: string, through: string, to: string, state: BrokerState): Promise<Route> {
    await declare(this.worker.connection, new FanoutExchange(through));
    await declare(this.worker.connection, new Binding({ exchange: through, destination: to }));
    const { messages, message_bytes: bytes } = state.queues.get(from) ?? {};
    const fitting = Math.ceil(BYTES_IN_FLIGHT / (Number(bytes) / Number(messages)));
    return { from, through, owner: this.name, window: Math.min(fitting || Infinity, MOST_IN_FLIGHT) };
  }

  private async heldBacklog({ maxBytes }: QueueRules): Promise<Backlog> {
    const { worker, names } = this;
    const sizes = new SizeReader(this.outward);
    let backlog: Backlog = { messages: 0, bytes: 0 };
    await waitUntil(async () => {
      const { messageCount: messages } = await worker.connection.checkQueue(names.holding);
      const matters = maxBytes < Infinity && messages > 0;
      const figures = matters ? (await worker.state()).queues.get(names.holding) : undefined;
      backlog = { messages, bytes: matters ? sizes.read(figures, messages, performance.now()) : 0 };
      return backlog.bytes !== undefined;
    }, FIGURES_TIMEOUT);
    return backlog;
  }

  /** A quorum queue takes no conditions. There it is the fence alone that keeps it empty. */
  private async deleteEmpty({ name, type }: ListedQueue): Promise<void> {
    const conditions = type === 'classic' ? { ifEmpty: true, ifUnused: true } : {};
    const lost = await this.worker.use((channel) => channel.deleteQueue(name, conditions));
    if (lost > 0) throw new Error(`Queue '${name}' was deleted with messages that had passed the fence: ${lost}.`);
  }
}
