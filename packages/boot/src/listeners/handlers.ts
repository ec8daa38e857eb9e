import {
  Acknowledgment,
  AmqpError,
  Contract,
  type Handler,
  type HandlerParameter,
  Message,
  MessageProperties,
  type PayloadType,
  readHeaderAs,
  routingKeyOf,
} from '#client';
import { type Class, isClass, lineage, type Member, NO_METADATA, parameterTypes, siteOf } from '#context';
import { InvalidListenerError } from '../errors.js';
import type { OuterContainer } from '../outer-container.js';
import { handlers, type PayloadOptions, parameters, replyAddresses } from './decorators.js';

/** A handler without the object to call it on. */
export interface HandlerMethod extends Omit<Handler, 'invoke'> {
  readonly member: Member;
  /** Whether its contract binds the listener's queue. */
  readonly bind: boolean;
  /** Whether its `routingKey` is a pattern of Nest's transport. */
  readonly hasPattern?: boolean;
  readonly isBatch?: boolean;
  readonly takesRaw?: boolean;
  /** By parameter: what to pick from the message, for one that wants only its properties or one of them. */
  readonly pickers: ReadonlyMap<number, (message: Message) => unknown>;
}

interface Surroundings {
  readonly isBatch: boolean;
  readonly isSaga: boolean;
  readonly outer: OuterContainer | undefined;
}

const KINDS = new Map<unknown, 'message' | 'acknowledgment' | 'signal'>([
  [Message, 'message'],
  [Acknowledgment, 'acknowledgment'],
  [AbortSignal, 'signal'],
]);

/** Reads from a method's decorators and recorded types which messages it takes and what each parameter gets. A saga's later parameters are fixed. */
export function describeHandler(type: Class, member: Member, { isBatch, isSaga, outer }: Surroundings): HandlerMethod {
  const site = siteOf(type, member);
  const options = handlers.members(type).find((use) => use.member === member)?.value ?? {};
  const { type: _type, schema: _schema, routingKey, pattern, isDefault, contract, bind = true, ...unknown } = options;
  const [unknownKey] = Object.keys(unknown);
  if (unknownKey !== undefined)
    throw new InvalidListenerError(
      `${site}: @RabbitHandler has no option ${unknownKey}. It takes type, schema, routingKey, pattern and isDefault, or contract and bind.`,
    );
  if (pattern !== undefined && routingKey !== undefined)
    throw new InvalidListenerError(`${site}: a pattern stands for the routing key. Give pattern or routingKey.`);
  if (('contract' in options || 'bind' in options) && !(contract instanceof Contract))
    throw new InvalidListenerError(
      `${site}: contract must be what contract() returns. If it is, look for a circular import.`,
    );
  const owner = signatureOwner(type, member);
  const declared = parameterTypes(owner, member);
  const decorated = parameters.own(owner).filter((use) => use.member === member);
  const count = Math.max(
    declared?.length ?? parameterCountOf(owner.prototype[member]),
    ...decorated.map((use) => (use.parameter ?? 0) + 1),
  );
  let payload: (PayloadOptions & { index: number }) | undefined;
  const pickers = new Map<number, (message: Message) => unknown>();
  const roles = Array.from({ length: isSaga ? Math.min(count, 1) : count }, (_, index): HandlerParameter => {
    const parameterSite = siteOf(type, member, index);
    if (outer?.fills(type, member, index)) return { kind: 'message' };
    const given = parameters.at(owner, member, index);
    if (given?.kind === 'header' && !given.name)
      throw new InvalidListenerError(
        `${parameterSite} has @Header without a name. Write @Header('name'), or @Headers().`,
      );
    if (given && 'contract' in given)
      throw new InvalidListenerError(`${parameterSite} has a contract in @Payload. Give it to @RabbitHandler.`);
    const picker = pickerFor(given, declared?.[index]);
    if (picker) {
      pickers.set(index, picker);
      return { kind: 'message' };
    }
    if (given && given.kind !== 'payload') return given;
    const kind = KINDS.get(given?.type ?? declared?.[index]);
    if (kind) return { kind };
    if (options.type === Message && !payload) return { kind: 'message' };
    if (payload) throw roleless(parameterSite, declared !== undefined);
    payload = { index, type: given?.type, schema: given?.schema };
    return { kind: 'payload' };
  });
  const schema = payload?.schema ?? options.schema;
  let payloadType = payload?.type ?? (options.type === Message ? undefined : options.type);
  checkPayloadType(payloadType, site);
  if (payload && payloadType === undefined && !schema && !contract) {
    const recorded = declared?.[payload.index] as PayloadType | undefined;
    if (recorded === undefined && !isDefault)
      throw untyped(siteOf(type, member, payload.index), declared !== undefined);
    if (isBatch && recorded !== undefined && recorded !== Array && recorded !== Object)
      throw new InvalidListenerError(`${site} listens in batches, so its payload is an array. Declare it as one.`);
    payloadType = isBatch ? undefined : recorded;
  }
  // `[Order]` and `Order` both read naturally on a batch of orders.
  if (isBatch && Array.isArray(payloadType)) payloadType = payloadType[0];
  const name = `${type.name}.${String(member)}`;
  return {
    member,
    name,
    type: payloadType,
    schema,
    contract,
    bind,
    routingKey: pattern === undefined ? routingKey : routingKeyOf(pattern),
    hasPattern: pattern !== undefined,
    isDefault,
    sendTo: sendTo(type, member),
    parameters: roles,
    isBatch,
    takesRaw: roles.some(({ kind }, at) => kind === 'message' && !pickers.has(at) && !outer?.fills(type, member, at)),
    pickers,
  };
}

/** Spring converts a header to the declared type, and offers a message's properties as headers, under names such as `amqp_receivedRoutingKey`. */
function pickerFor(
  given: HandlerParameter | undefined,
  declared: unknown,
): ((message: Message) => unknown) | undefined {
  if (!given && declared === MessageProperties) return (message) => message.properties;
  const property = given?.kind === 'header' ? /^amqp_(.+)$/.exec(given.name)?.[1] : undefined;
  if (property !== undefined && Object.hasOwn(new MessageProperties(), property))
    return (message) => Reflect.get(message.properties, property);
  return given?.kind === 'header' ? readHeaderAs(given.name, declared) : undefined;
}

/** A function's `length` leaves out a rest parameter, and one with a default, which would then never get the payload. */
function parameterCountOf(method: (...values: never[]) => unknown): number {
  return method.length || Number(/^[^(]*\(\s*[^\s)]/.test(String(method)));
}

function checkPayloadType(type: unknown, site: string): void {
  if (type === undefined || isClass(Array.isArray(type) && type.length === 1 ? type[0] : type)) return;
  const cure =
    typeof type === 'string'
      ? `For a routing key, write @RabbitHandler({ routingKey: '${type}' })`
      : 'Name the class itself, as in @Payload(Order) or @Payload([Order])';
  throw new InvalidListenerError(`${site} has a payload type that is no class. ${cure}.`);
}

/** An override without decorators keeps the signature of the method that it overrides. */
function signatureOwner(type: Class, member: Member): Class {
  const describes = (owner: Class): boolean =>
    parameterTypes(owner, member) !== undefined || parameters.own(owner).some((use) => use.member === member);
  return lineage(type).find(describes) ?? type;
}

function sendTo(type: Class, member: Member): string | undefined {
  const uses = [member, undefined].flatMap((place) => lineage(type).map((owner) => replyAddresses.at(owner, place)));
  return uses.find((use) => use !== undefined)?.address;
}

function roleless(site: string, hasMetadata: boolean): AmqpError {
  const cure = "Add @Header('name'), @Headers(), @RawMessage(), @Ack() or @Signal() to each parameter but the payload.";
  if (hasMetadata) return new InvalidListenerError(`${site} has no role that Springhare can fill. ${cure}`);
  return missingMetadata(`${site} does not say what it wants: ${NO_METADATA}. ${cure}`);
}

function untyped(site: string, hasMetadata: boolean): AmqpError {
  const cause = hasMetadata ? 'its class was not yet defined, which points to a circular import' : NO_METADATA;
  return missingMetadata(
    `${site} does not say which payload it takes: ${cause}. ` +
      'Add @Payload(TheClass) to it or @RabbitHandler(TheClass) to the method; Object takes any payload.',
  );
}

function missingMetadata(message: string): AmqpError {
  return Object.assign(new AmqpError('MISSING_METADATA', message), { name: 'MissingMetadataError' });
}
