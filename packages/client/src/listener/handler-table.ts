import { TopicPattern } from '#conventions';
import { Contract } from '../contract/contract.js';
import { itemIdIn, type PayloadType, type TypeRegistry, typeIdIn } from '../conversion/index.js';
import { isUserClass } from '../conversion/payload-type.js';
import { AmqpError } from '../errors.js';
import type { Message } from '../message.js';
import { invalidOption } from '../options/resolve.js';
import { type ContractHandler, ContractHandlers, hasContract } from './contract-handlers.js';
import type { Handler } from './endpoint.js';

const NO_MATCH = Number.POSITIVE_INFINITY;
/** Further than any chain of superclasses. */
const ANY_LIST = 1000;
const ANYTHING = 2000;

/** What a foreign sender's JSON may claim to be, whatever is in it. */
const SAYS_LITTLE = new Set<unknown>([undefined, String, Buffer, Array, Set, Map]);

const isUntyped = (type: PayloadType | undefined): boolean => type === undefined || type === Object;

/** How many steps of inheritance lead from what a message claims to be to what a handler takes. */
function distance(claimed: unknown, wanted: PayloadType | undefined): number {
  if (isUntyped(wanted)) return ANYTHING;
  if (Array.isArray(claimed)) {
    if (Array.isArray(wanted)) return distance(claimed[0], wanted[0]);
    return wanted === Array ? ANY_LIST : NO_MATCH;
  }
  let steps = 0;
  for (let type = claimed; typeof type === 'function'; type = Object.getPrototypeOf(type)) {
    if (type === wanted) return steps;
    steps++;
  }
  return NO_MATCH;
}

function sameType(a: PayloadType | undefined, b: PayloadType | undefined): boolean {
  if (Array.isArray(a) && Array.isArray(b)) return a[0] === b[0];
  return a === b || (isUntyped(a) && isUntyped(b));
}

interface Row {
  handler: Handler;
  pattern: TopicPattern | undefined;
}

const specificity = (row: Row): number => row.pattern?.specificity ?? 0;

/** Chooses the handler for a message: by its contract, then by the most specific routing-key pattern, then by the most specific type. */
export class HandlerTable {
  private readonly rows: readonly Row[];
  private readonly fallback: Handler | undefined;
  private readonly internal: Handler | undefined;
  private readonly sole: Handler | undefined;
  private readonly contracts: ContractHandlers | undefined;

  constructor(
    private readonly listenerId: string,
    all: readonly Handler[],
    private readonly types: TypeRegistry,
  ) {
    this.internal = all.find((handler) => handler.isInternal);
    const handlers = all.filter((handler) => handler !== this.internal);
    const withContract = handlers.filter(hasContract);
    this.refuseContractMistakes(withContract);
    this.contracts =
      withContract.length > 0 ? new ContractHandlers(withContract, types, handlers.length === 1) : undefined;
    const defaults = handlers.filter((handler) => handler.isDefault);
    const [first, second] = defaults;
    if (first && second) throw this.ambiguity(first, second, 'are both the default', 'Keep isDefault on one');
    this.fallback = first;
    this.rows = handlers
      .filter((handler) => !handler.isDefault && !handler.contract)
      .map((handler) => ({
        handler,
        pattern: handler.routingKey === undefined ? undefined : new TopicPattern(handler.routingKey),
      }))
      .sort((a, b) => specificity(b) - specificity(a));
    this.sole = handlers.length === 1 && !this.contracts && !this.rows[0]?.pattern ? handlers[0] : undefined;
    this.refuseTies();
  }

  select(message: Message): Handler {
    const { internal } = this;
    if (internal && typeIdIn(message.properties.headers) === internal.contract?.name) return internal;
    const named = this.contracts?.named(message);
    if (named) return named;
    // A declared type beats the header, as in Spring, unless the header names another class of the application.
    const handler = this.sole ?? this.closest(message);
    const fitting = handler && !this.types.isUnrelated(message, handler.type) ? handler : undefined;
    const chosen =
      this.contracts?.implied(
        message,
        this.isByClass(message, fitting),
        fitting !== this.fallback && fitting !== undefined,
      ) ?? fitting;
    if (chosen) return chosen;
    const { headers, contentType, receivedRoutingKey = '' } = message.properties;
    const items = itemIdIn(headers);
    throw new AmqpError(
      'NO_HANDLER',
      `Listener ${this.listenerId} has no handler for type "${typeIdIn(headers) ?? contentType ?? 'unknown'}"` +
        `${items ? ` of "${items}"` : ''} with routing key "${receivedRoutingKey}". ` +
        (this.fallback
          ? `Add one, or have ${this.fallback.name} take any payload.`
          : 'Add one, or a @RabbitHandler({ isDefault: true }).'),
    );
  }

  private isByClass(message: Message, handler: Handler | undefined): boolean {
    return isUserClass(handler?.type) && distance(this.types.typeOf(message), handler.type) !== NO_MATCH;
  }

  private closest(message: Message): Handler | undefined {
    const routingKey = message.properties.receivedRoutingKey ?? '';
    const claimed = this.types.typeOf(message);
    const candidates = this.rows.filter((row) => row.pattern?.matches(routingKey) ?? true);
    let best: Row | undefined;
    let shortest = NO_MATCH;
    for (const row of candidates) {
      if (best && specificity(row) < specificity(best)) break;
      // Where the routing key alone points to one handler, its declared type beats a header that says nothing known.
      const byKey = row.pattern && SAYS_LITTLE.has(claimed) && isAloneAtItsRank(row, candidates);
      const steps = byKey ? 0 : distance(claimed, row.handler.type);
      if (steps < shortest) [best, shortest] = [row, steps];
    }
    return (best ?? takerOfEmptyList(message, candidates))?.handler ?? this.fallback;
  }

  private refuseContractMistakes(handlers: readonly ContractHandler[]): void {
    for (const handler of handlers) {
      const { contract, name, type, schema, routingKey, isDefault } = handler;
      if (!(contract instanceof Contract)) throw invalidOption(`${name}: contract must be what contract() returns.`);
      if (type || schema || routingKey !== undefined || isDefault)
        throw invalidOption(
          `${name} has the contract ${contract.name}, and so takes no type, schema, routingKey or isDefault.`,
        );
      const first = handlers.find((other) => other.contract.name === contract.name) as Handler;
      if (first !== handler)
        throw this.ambiguity(
          first,
          handler,
          `both take ${contract.name}`,
          'Keep one, and let its contract upgrade older versions, or give each its own queue',
        );
    }
  }

  private refuseTies(): void {
    for (const [index, row] of this.rows.entries()) {
      for (const other of this.rows.slice(index + 1)) {
        if (specificity(row) !== specificity(other) || !sameType(row.handler.type, other.handler.type)) continue;
        if (row.pattern && other.pattern && !row.pattern.overlaps(other.pattern)) continue;
        const cure = isUntyped(row.handler.type)
          ? 'Name a class in @RabbitHandler(Type), since an interface or a union leaves no trace at run time, or give them different routing keys'
          : 'Give them different types or routing keys';
        throw this.ambiguity(row.handler, other.handler, 'would take the same messages', cure);
      }
    }
  }

  private ambiguity(a: Handler, b: Handler, clash: string, cure: string): AmqpError {
    return new AmqpError(
      'AMBIGUOUS_HANDLER',
      `Listener ${this.listenerId}: ${a.name} and ${b.name} ${clash}. ${cure}.`,
    );
  }
}

/** An empty list has no item to name its type by. */
function takerOfEmptyList({ body }: Message, candidates: readonly Row[]): Row | undefined {
  const lists =
    body.length === 2 && String(body) === '[]' ? candidates.filter((row) => Array.isArray(row.handler.type)) : [];
  return lists.length === 1 ? lists[0] : undefined;
}

function isAloneAtItsRank(row: Row, candidates: readonly Row[]): boolean {
  return candidates.every((other) => other === row || specificity(other) !== specificity(row));
}
