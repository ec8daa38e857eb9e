import { MOVE_PREFIX } from '#conventions';
import { bindingsTo, isDelayBinding } from './bindings.js';
import type { BrokerState } from './broker-state.js';
import { moveNamesOf } from './names.js';
import { alternateOf, rulesOf } from './policies.js';

/** Where the messages for a queue or an exchange come from. */
export interface Upstream {
  /** Exchanges from which a send can get there. */
  readonly exchanges: readonly string[];
  /** Queues whose dead letters would be dropped while it is absent. No permission stops those, so they must be empty. */
  readonly feeders: readonly string[];
}

/** Walks routes backward. It leaves out delays, which are parked if their target is absent. */
class Walk {
  readonly exchanges = new Set<string>();
  readonly feeders = new Set<string>();

  constructor(
    private readonly state: BrokerState,
    private readonly replacedQueue?: string,
  ) {}

  boundTo(type: 'queue' | 'exchange', name: string, withDeadLetters: boolean): void {
    for (const binding of bindingsTo(this.state.bindings, type, name))
      if (!isDelayBinding(binding)) this.exchange(binding.source, withDeadLetters);
  }

  exchange(name: string, withDeadLetters: boolean): void {
    if (this.exchanges.has(name) || name.startsWith(MOVE_PREFIX)) return;
    this.exchanges.add(name);
    this.boundTo('exchange', name, withDeadLetters);
    for (const other of this.state.exchanges.values())
      if (alternateOf(other, this.state) === name) this.exchange(other.name, withDeadLetters);
    if (withDeadLetters) this.deadLetteringTo(name);
  }

  /** A queue that names no key keeps each message's own, which may be any. */
  deadLetteringTo(exchange: string, key?: string): void {
    for (const queue of this.state.queues.values()) {
      const { deadLetterExchange, deadLetterRoutingKey = key } = rulesOf(queue, this.state);
      if (deadLetterExchange === exchange && (key === undefined || deadLetterRoutingKey === key))
        this.feeder(queue.name);
    }
  }

  result(): Upstream {
    return { exchanges: [...this.exchanges], feeders: [...this.feeders] };
  }

  private feeder(name: string): void {
    if (this.feeders.has(name) || name === this.replacedQueue || name.startsWith(MOVE_PREFIX)) return;
    this.feeders.add(name);
    this.boundTo('queue', name, true);
    this.deadLetteringTo('', name);
  }
}

/** Dead letters that come through an exchange follow its bindings to the holding queue, and need no care. */
export function upstreamOfQueue(name: string, state: BrokerState): Upstream {
  const walk = new Walk(state, name);
  walk.deadLetteringTo('', name);
  for (const queue of [name, moveNamesOf(name).holding]) walk.boundTo('queue', queue, false);
  return walk.result();
}

export function upstreamOfExchange(name: string, state: BrokerState): Upstream {
  const walk = new Walk(state);
  walk.exchange(name, true);
  return walk.result();
}
