import type { StandardSchemaV1 } from '@standard-schema/spec';
import { contract, type Message, TYPE_ID } from '#client';
import { Annotation, type Class, isClass, lineage, type Member } from '#context';
import { type SagaRole, Sagas, type SagaType, type TimeoutPayload } from '#database';
import { InvalidListenerError } from '../errors.js';
import { listeners, type RabbitListenerOptions } from '../listeners/decorators.js';
import type { HandlerMethod } from '../listeners/handlers.js';
import { type ListenerLookup, requireBean } from '../listeners/lookup.js';
import type { Finish, UnboundHandler } from '../outer-container.js';

interface SagaIdentity {
  /** Gives what the messages of one saga have in common, such as an order's id. */
  // biome-ignore lint/suspicious/noExplicitAny: the payloads are of several types, which the user names or leaves open.
  key: (payload: any, message: Message) => string | number | bigint;
  /** A class whose fields are a new saga's state. Default: an empty object. */
  state?: new () => object;
  /** What its rows are stored under. Set it to the old name when you rename the class. Default: the class's name. */
  name?: string;
}

export interface SagaOptions extends SagaIdentity, Omit<RabbitListenerOptions, 'batch' | 'ackMode' | 'transacted'> {}

/** What makes a listener a saga. */
export interface SagaSpec extends Required<SagaIdentity> {
  readonly timeouts: readonly string[];
  readonly roles: ReadonlyMap<Member, SagaRole>;
}

const sagas = new Annotation<SagaIdentity>(['class']);
const starters = new Annotation<true>(['method']);
const lateHandlers = new Annotation<true>(['method']);
const timeouts = new Annotation<true>(['method']);

const TIMEOUT_NAME = 'springhare.SagaTimeout';

type KeyOf<Key> = (payload: TimeoutPayload, message: Message) => Key;

/** The user's functions know nothing of a timeout's payload. */
function sparingTimeouts<Key>(
  keyOf: KeyOf<Key> | undefined,
  field: keyof TimeoutPayload,
): KeyOf<Key | string> | undefined {
  if (typeof keyOf !== 'function') return keyOf;
  return (payload: TimeoutPayload, message: Message): Key | string =>
    message.properties.headers[TYPE_ID] === TIMEOUT_NAME ? payload[field] : keyOf(payload, message);
}

/** With these, a message that comes before its saga's first waits for over eight minutes, and lets others pass. */
const RETRY = { maxAttempts: 10, blocking: false };

/**
 * A listener class whose `@RabbitHandler` methods get a `SagaInstance` after the payload, and share its state.
 * @example @Saga({ queuesToDeclare: 'fulfilment', key: (event) => event.orderId, state: Progress })
 */
export function Saga(options: SagaOptions): ClassDecorator {
  const { key, state, name, ...listener } = options;
  const retry = { ...(listener.orderBy ? { blocking: true } : RETRY), ...listener.retry };
  const given = typeof listener.inbox === 'object' ? listener.inbox : {};
  const inbox = { ...given, key: sparingTimeouts(given.key, 'token') };
  const orderBy = sparingTimeouts(listener.orderBy, 'key');
  const decorators = [
    sagas.decorator('Saga', { key, state, name }),
    listeners.decorator('Saga', { ...listener, retry, inbox, orderBy, ackMode: 'auto', batch: false }),
  ];
  return (target: object): void => {
    for (const decorate of decorators) decorate(target);
  };
}

/** This handler's message starts a saga, if its key has none. */
export function StartsSaga(): MethodDecorator {
  return starters.decorator('StartsSaga', true);
}

/** This handler also gets the messages that come after its saga has been completed. */
export function EvenIfCompleted(): MethodDecorator {
  return lateHandlers.decorator('EvenIfCompleted', true);
}

/** `saga.startTimeout` has this method called, with the `SagaInstance`. */
export function SagaTimeout(): MethodDecorator {
  return timeouts.decorator('SagaTimeout', true);
}

export function sagaTimeoutsOf(type: Class): Member[] {
  return timeouts.members(type).map(({ member }) => member);
}

/** `handlers` are the class's `@RabbitHandler` methods. */
export function sagaSpecOf(type: Class, handlers: readonly Member[]): SagaSpec | undefined {
  const identity = lineage(type).flatMap((owner) => sagas.at(owner) ?? [])[0];
  const [starting = [], late = [], timed = []] = [starters, lateHandlers, timeouts].map((annotation) =>
    annotation.members(type).map(({ member }) => member),
  );
  const refuse = (problem: string): never => {
    throw new InvalidListenerError(`${type.name} ${problem}.`);
  };
  if (!identity)
    return starting.length + late.length + timed.length > 0
      ? refuse("has a saga's methods. Add @Saga to it")
      : undefined;
  const { key, state = Object, name = type.name } = identity;
  if (typeof key !== 'function') refuse('is a saga, and needs a key, as in @Saga({ key: (event) => event.orderId })');
  if (!isClass(state)) refuse('is a saga, and its state must be a class. If it is, define it above the saga');
  if (starting.length === 0) refuse('is a saga that nothing starts. Add @StartsSaga() to a handler');
  const stray = [...starting, ...late].find((member) => !handlers.includes(member));
  if (stray) refuse(`would never have ${String(stray)}() called. Add @RabbitHandler to it`);
  const roleOf = (member: Member): SagaRole => ({
    starts: starting.includes(member),
    evenIfCompleted: late.includes(member),
  });
  return {
    key,
    state,
    name,
    timeouts: timed.map(String),
    roles: new Map(handlers.map((member) => [member, roleOf(member)])),
  };
}

/** A timeout that is not one of ours matches no token, and is ignored. */
const TIMEOUT_SCHEMA: StandardSchemaV1<TimeoutPayload> = {
  '~standard': {
    version: 1,
    vendor: 'springhare',
    validate: (value: unknown): StandardSchemaV1.Result<TimeoutPayload> =>
      ['key', 'method', 'token'].every((field) => typeof Object(value)[field] === 'string')
        ? { value: value as TimeoutPayload }
        : { issues: [{ message: 'must have a key, a method and a token' }] },
  },
};

type Methods = Record<PropertyKey, ((...values: unknown[]) => unknown) | undefined>;

export interface PlannedSaga {
  readonly spec: SagaSpec;
  readonly methods: readonly HandlerMethod[];
  readonly queue: string;
  readonly connection: string | undefined;
}

export function sagaHandlers(
  { spec, methods, queue, connection }: PlannedSaga,
  lookup: ListenerLookup,
): UnboundHandler[] {
  const store = requireBean(lookup, Sagas) as Sagas;
  const { name, state: State } = spec;
  const timeoutContract = contract({ name: TIMEOUT_NAME, exchange: '', routingKey: queue, payload: TIMEOUT_SCHEMA });
  const type: SagaType = { name, connection, timeouts: spec.timeouts, timeoutContract, newState: () => new State() };
  const handlers = methods.map(
    ({ member, pickers: _pickers, ...method }): UnboundHandler => ({
      ...method,
      member,
      kind: 'saga',
      parameters: [{ kind: 'payload' }, { kind: 'message' }],
      callOn: (instance: object, [payload, message]: unknown[], finish: Finish): Promise<unknown> =>
        store.handle(type, spec.roles.get(member) as SagaRole, spec.key(payload, message as Message), (saga) =>
          finish((instance as Methods)[member]?.(payload, saga, message)),
        ),
    }),
  );
  if (spec.timeouts.length === 0) return handlers;
  const callOn = (instance: object, values: unknown[], finish: Finish): Promise<void> => {
    const timeout = values[0] as TimeoutPayload;
    return store.timeOut(type, timeout, (saga) => finish((instance as Methods)[timeout.method]?.(saga)));
  };
  return [...handlers, { name: `${name}.timeout`, kind: 'saga', contract: timeoutContract, isInternal: true, callOn }];
}
