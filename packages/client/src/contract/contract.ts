import { inspect } from 'node:util';
import { declareTypeId, isUserClass } from '../conversion/payload-type.js';
import { invalidOption, refuseUnknownKeys } from '../options/resolve.js';
import { Exchange } from '../topology/exchange.js';
import { isSchema, isShape, type Read, type Shape, type Written } from './shape.js';

export interface ContractOptions<Payload extends Shape = Shape, Reply extends Shape | undefined = Shape | undefined> {
  /** The `__TypeId__` of its messages. It stays the same in every version. */
  name: string;
  /** An `Exchange`, or a name. A name is a topic exchange unless something else declares it. `''` is the default exchange. */
  exchange: string | Exchange;
  /** The key that its messages are sent with, and that its handlers' queues are bound with. */
  routingKey: string;
  /** A Standard Schema, such as one of zod or valibot, a class, or `[Order]` for a list. */
  payload: Payload;
  /** What a handler answers, in the same forms as `payload`. Default: none, and `request` does not take the contract. */
  reply?: Reply;
  /** Raise it when the payload's shape changes. A message that names no version has version 1. Default: 1. */
  version?: number;
  /**
   * Turns the JSON of an older `version` into today's, which is then validated. It may be async. Default: none, and an
   * older message is parked.
   * @example upgrade: (old: { id: number }) => ({ ...old, currency: 'EUR' })
   */
  // biome-ignore lint/suspicious/noExplicitAny: only the user knows the older shapes, and may or may not name them.
  upgrade?: (payload: any, version: number) => Written<Payload> | Promise<Written<Payload>>;
}

const OPTION_NAMES = ['name', 'exchange', 'routingKey', 'payload', 'reply', 'version', 'upgrade'];
const MAX_NAME_BYTES = 255;

const names = new Set<string>();

/** Whether any contract in this process has the name. */
export function isContractName(name: string): boolean {
  return names.has(name);
}

/** One kind of message: where it goes, what it holds and what answers it. `contract()` makes one. */
export class Contract<Input = unknown, Payload = unknown, ReplyInput = unknown, Reply = unknown> {
  /** Only for the compiler: use `PayloadOf` and the like. */
  declare readonly '~types': { input: Input; payload: Payload; replyInput: ReplyInput; reply: Reply };
  readonly name: string;
  readonly exchange: string | Exchange;
  readonly exchangeName: string;
  readonly routingKey: string;
  readonly payload: Shape;
  readonly reply: Shape | undefined;
  readonly version: number;
  readonly upgrade: ((payload: unknown, version: number) => unknown) | undefined;

  constructor(options: ContractOptions) {
    check(options);
    const { name, exchange, payload } = options;
    this.name = name;
    this.exchange = exchange;
    this.exchangeName = typeof exchange === 'string' ? exchange : exchange.name;
    this.routingKey = options.routingKey;
    this.payload = payload;
    this.reply = options.reply;
    this.version = options.version ?? 1;
    this.upgrade = options.upgrade;
    names.add(name);
    if (!isSchema(payload) && isUserClass(payload)) declareTypeId(name, payload);
  }

  /** A name alone stands for a topic exchange. */
  get exchangeType(): string {
    return typeof this.exchange === 'string' ? 'topic' : this.exchange.type;
  }
}

/** A contract that has a `reply`, which `request` needs. */
export interface RequestContract<Input = unknown, Payload = unknown, ReplyInput = unknown, Reply = unknown>
  extends Contract<Input, Payload, ReplyInput, Reply> {
  readonly reply: Shape;
}

/** What a contract's handler gets: the schema's output, or an instance of the class. */
export type PayloadOf<C extends Contract> = C['~types']['payload'];
/** What `publish` and `request` take: the schema's input, or the fields of the class. */
export type PayloadInputOf<C extends Contract> = C['~types']['input'];
/** What `request` resolves to. */
export type ReplyOf<C extends Contract> = C['~types']['reply'];
/** What a contract's handler returns. */
export type ReplyInputOf<C extends Contract> = C['~types']['replyInput'];

/**
 * Names a message's exchange, routing key and payload in one value, which its senders and its handlers share.
 * @example
 * export const OrderPlaced = contract({
 *   name: 'OrderPlaced',
 *   exchange: 'orders',
 *   routingKey: 'order.placed',
 *   payload: z.object({ id: z.number() }),
 * });
 */
export function contract<Payload extends Shape, Reply extends Shape | undefined = undefined>(
  options: ContractOptions<Payload, Reply>,
): [Reply] extends [Shape]
  ? RequestContract<Written<Payload>, Read<Payload>, Written<Reply>, Read<Reply>>
  : Contract<Written<Payload>, Read<Payload>>;
export function contract(options: ContractOptions): Contract {
  return new Contract(options);
}

function check(options: ContractOptions): void {
  if (typeof options?.name !== 'string' || options.name === '')
    throw invalidOption("A contract needs a name, as in contract({ name: 'OrderPlaced', … }).");
  const { name, exchange, routingKey, payload, reply, version = 1, upgrade } = options;
  refuseUnknownKeys(options, OPTION_NAMES, `Contract ${name}: `);
  const demand = (holds: boolean, option: keyof ContractOptions, expected: string): void => {
    if (holds) return;
    throw invalidOption(`Contract ${name}: ${option} must be ${expected}, not ${inspect(options[option], false, 0)}.`);
  };
  const isName = (value: unknown): boolean => typeof value === 'string' && Buffer.byteLength(value) <= MAX_NAME_BYTES;
  const shape = 'a Standard Schema, a class or [Class]';
  demand(exchange instanceof Exchange || isName(exchange), 'exchange', 'a name or an Exchange');
  demand(isName(routingKey), 'routingKey', `text of up to ${MAX_NAME_BYTES} bytes`);
  demand(!/(^|\.)[*#](\.|$)/.test(routingKey), 'routingKey', 'a key to send with, without * or #');
  demand(isShape(payload), 'payload', shape);
  demand(reply === undefined || isShape(reply), 'reply', shape);
  demand(Number.isSafeInteger(version) && version >= 1, 'version', 'a whole number of at least 1');
  demand(upgrade === undefined || typeof upgrade === 'function', 'upgrade', 'a function');
  demand(upgrade === undefined || version > 1, 'version', 'at least 2 where there is an upgrade');
}
