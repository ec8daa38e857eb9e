import type { EffectivePolicy } from './access-rules.js';
import type { BindingDefinition, ExchangeDefinition } from './definitions.js';
import { Delays } from './delay/delays.js';
import { assertSame, assertSameArguments } from './equivalence.js';
import { describeResource, preconditionFailed, ReplyError } from './errors.js';
import type { ExchangeType, Router } from './exchanges/exchange-type.js';
import { DELAYED_TYPE } from './exchanges/registry.js';
import { tableKey, textOf } from './fields.js';
import type { Message } from './message.js';
import type { Queue } from './queue/queue.js';
import type { Vhost } from './vhost.js';

export interface Binding extends BindingDefinition {
  readonly from: Exchange;
  readonly to: Queue | Exchange;
}

export function bindingKey({ destinationType, destination, routingKey, arguments: args }: BindingDefinition): string {
  return `${destinationType[0]}${destination.length}:${destination}${routingKey.length}:${routingKey}${tableKey(args)}`;
}

/** An exchange type refuses by throwing any error, which the client gets as a failed precondition. */
function refusing<T>(action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw error instanceof ReplyError ? error : preconditionFailed(String((error as Error)?.message ?? error));
  }
}

export class Exchange {
  readonly kind = 'exchange';
  readonly name: string;
  readonly router: Router;
  /** The bindings that lead from it, by `bindingKey`. */
  readonly bindings = new Map<string, Binding>();
  /** The bindings that lead to it. */
  readonly incoming = new Set<Binding>();
  readonly delays: Delays | undefined;
  /** Each is called with every message that passes through. */
  readonly taps = new Set<(message: Message) => void>();
  policy: EffectivePolicy | undefined = undefined;
  alternate: string | undefined = undefined;
  publishIn = 0;
  publishOut = 0;
  routeStamp = 0;
  deleted = false;

  constructor(
    readonly vhost: Vhost,
    readonly definition: ExchangeDefinition,
    type: ExchangeType,
  ) {
    this.name = definition.name;
    this.router = refusing(() => type.create(definition));
    this.delays = type.name === DELAYED_TYPE ? new Delays(this) : undefined;
    this.applyPolicy();
  }

  /** Whether it outlives a restart. */
  get durable(): boolean {
    return this.definition.durable;
  }

  toString(): string {
    return describeResource('exchange', this.name, this.vhost.name);
  }

  applyPolicy(): void {
    this.policy = this.name ? this.vhost.model.access.policyFor(this.vhost.name, 'exchange', this.name) : undefined;
    const fromPolicy = this.policy?.definition['alternate-exchange'];
    this.alternate = textOf(this.definition.arguments.get('alternate-exchange')) ?? fromPolicy?.toString();
  }

  assertEquivalent(received: ExchangeDefinition): void {
    const [resource, current] = [this.toString(), this.definition];
    assertSame(resource, 'type', current.type, received.type);
    assertSame(resource, 'durable', current.durable, received.durable);
    assertSame(resource, 'auto_delete', current.autoDelete, received.autoDelete);
    assertSame(resource, 'internal', current.internal, received.internal);
    assertSameArguments(resource, ['alternate-exchange'], current.arguments, received.arguments);
  }

  addBinding(binding: Binding): void {
    refusing(() => this.router.bind(binding));
    this.bindings.set(bindingKey(binding), binding);
    binding.to.incoming.add(binding);
  }

  removeBinding(binding: Binding): void {
    this.bindings.delete(bindingKey(binding));
    binding.to.incoming.delete(binding);
    this.vhost.model.guarded(() => this.router.unbind(binding));
  }
}
