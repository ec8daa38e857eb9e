import type { StandardSchemaV1 } from '@standard-schema/spec';
import type {
  Exchange,
  ExchangeOptions,
  HandlerParameter,
  ListenerOptions,
  ListenerStage,
  MessageRecoverer,
  NestPattern,
  PayloadOf,
  PayloadType,
  Queue,
  QueueOptions,
  RabbitListenerErrorHandler,
  ReplyInputOf,
} from '#client';
import { Contract, isSchema } from '#client';
import { Annotation, type Token } from '#context';
import type { HandlerDecorator, PayloadDecorator } from './handler-types.js';
import type { Checked, DeepOrText, OrText } from './option-types.js';

type Class<T> = abstract new (...values: never[]) => T;
type OneOrMany<T> = T | readonly T[];

/** A name alone declares a durable queue, unless a bean declares that name. No name gives an anonymous queue. */
export type InlineQueue =
  | string
  | Queue
  | (OrText<QueueOptions> & {
      /** The name of the queue. Default: none, which gives an anonymous queue. */
      name?: string;
    });

/** A name alone declares a direct exchange, unless a bean declares that name. */
export type InlineExchange =
  | string
  | Exchange
  | (OrText<ExchangeOptions> & {
      /** The name of the exchange. */
      name: string;
      /** How it routes, such as `topic`, `fanout` or `headers`. Default: `direct`. */
      type?: string;
    });

export interface QueueBinding {
  /** The queue to declare and listen on. Default: an anonymous queue. */
  queue?: InlineQueue;
  /** The exchange to declare, and to bind the queue to. */
  exchange: InlineExchange;
  /** One binding is declared for each routing key. Default: the empty key. */
  key?: OneOrMany<string>;
  /** `key`, under the name that `Binding` and `@RabbitHandler` have for it. Default: the empty key. */
  routingKey?: OneOrMany<string>;
  /** For a headers exchange: the headers to match, and `x-match`. Default: none. */
  arguments?: Record<string, unknown>;
}

/** The client's options, but for those that may name beans here. */
type ValueOptions = Omit<ListenerOptions, 'errorHandler' | 'recoverer' | 'stages'>;

export interface RabbitListenerOptions extends DeepOrText<ValueOptions> {
  /** Queues that exist or are declared elsewhere. `'#{beanName}'` is the name of that `Queue` bean. Default: none. */
  queues?: OneOrMany<string | Queue>;
  /** Queues to declare and listen on. Default: none. */
  queuesToDeclare?: OneOrMany<InlineQueue>;
  /** Queues to declare, bind and listen on. Default: none. */
  bindings?: OneOrMany<QueueBinding>;
  /** Its key in `app.listeners`. Default: `Class` or `Class.method`. */
  id?: string;
  /** The name of one of the application's `connections`. Default: the default connection. */
  connection?: string;
  /**
   * Sees each failure of a handler first: the object, or its bean's class or name. Default: the application's, if it
   * has one.
   */
  errorHandler?: RabbitListenerErrorHandler | Token<RabbitListenerErrorHandler>;
  /**
   * Takes a failed message in place of parking: the object, or its bean's class or name. Default: the application's, if
   * it has one.
   */
  recoverer?: MessageRecoverer | Token<MessageRecoverer>;
  /**
   * Steps of your own around each attempt, outermost first: the objects, or their beans' classes or names. They come
   * after the application's. Default: none.
   */
  stages?: readonly (ListenerStage | Token<ListenerStage>)[];
}

type Unchecked<Options, Checked> = Checked & Record<Exclude<keyof Options, keyof Checked>, unknown>;
type QueueValues = string | (QueueOptions & { name: string });
type ExchangeValues = string | (ExchangeOptions & { name: string; type: string });

/** What the text in each option must stand for. */
type ListenerValues = Unchecked<
  RabbitListenerOptions,
  ValueOptions & {
    queuesToDeclare: QueueValues;
    bindings: Unchecked<QueueBinding, { queue: QueueValues; exchange: ExchangeValues }>;
  }
>;

export interface PayloadOptions {
  /** What the body is converted to; `[Order]` is a list. Default: the parameter's declared type. */
  type?: PayloadType;
  /** A Standard Schema, such as one of zod or valibot, that the payload must pass. Default: none. */
  schema?: StandardSchemaV1;
}

export interface RabbitHandlerOptions extends PayloadOptions {
  /** A topic pattern that the routing key must match. Default: any key. */
  routingKey?: string;
  /** The pattern of the messages from Nest's transport that it takes, as in `@MessagePattern`. Default: none. */
  pattern?: NestPattern;
  /** Gets the messages that no other handler takes. Default: false. */
  isDefault?: boolean;
}

export interface ContractHandlerOptions<C extends Contract = Contract> {
  /** The contract whose messages the method handles. */
  contract: C;
  /** False leaves it to other bindings to bring the contract's messages to the queue. Default: true. */
  bind?: boolean;
}

/** Each way to name a payload of the type `T`, beside the other `Options`. */
type BySchema<T, Options> =
  | StandardSchemaV1<unknown, T>
  | (Options & {
      /** A Standard Schema, such as one of zod or valibot, that the payload must pass. */
      schema: StandardSchemaV1<unknown, T>;
    });
type ByType<Type, Options> =
  | Type
  | (Omit<Options, 'type' | 'schema'> & {
      /** What the body is converted to; `[Order]` is a list. */
      type: Type;
      /** With a schema, the handler gets its output and not this class. Default: none. */
      schema?: undefined;
    });

export const listeners = new Annotation<RabbitListenerOptions>(['class', 'method']);
export const handlers = new Annotation<RabbitHandlerOptions & Partial<ContractHandlerOptions>>(['method']);
export const parameters = new Annotation<HandlerParameter & PayloadOptions>(['parameter']);
export const replyAddresses = new Annotation<{ address?: string }>(['method', 'class']);
export const connectionNames = new Annotation<string>(['class', 'method']);

/** Listens on queues: with this method or, on a class, with its `@RabbitHandler` methods. May be repeated. */
export function RabbitListener<Given = unknown>(
  options: RabbitListenerOptions & Checked<Given, ListenerValues>,
): ClassDecorator & MethodDecorator {
  return listeners.decorator('RabbitListener', options);
}

/** Marks the method that handles a contract's messages, and binds the listener's queue to get them. */
export function RabbitHandler<C extends Contract>(
  contract: C | ContractHandlerOptions<C>,
): HandlerDecorator<PayloadOf<C>, ReplyInputOf<C>, true>;
/** Marks a method that handles some of its class's messages, and gets the schema's output. */
export function RabbitHandler<T>(schema: BySchema<T, RabbitHandlerOptions>): HandlerDecorator<T>;
/** Marks the method that handles lists of this class. */
export function RabbitHandler<T>(list: ByType<readonly [Class<T>], RabbitHandlerOptions>): HandlerDecorator<T[]>;
/** Marks the method that handles the messages of this class. */
export function RabbitHandler<T>(type: ByType<Class<T>, RabbitHandlerOptions>): HandlerDecorator<T>;
/** Marks a method that handles some of its class's messages, chosen by payload type or routing key. */
export function RabbitHandler(typeOrOptions?: PayloadType | StandardSchemaV1 | RabbitHandlerOptions): MethodDecorator;
export function RabbitHandler(typeOrOptions?: object): MethodDecorator {
  return handlers.decorator('RabbitHandler', toOptions(typeOrOptions));
}

/** Marks the parameter that gets the schema's output. */
export function Payload<T>(schema: BySchema<T, PayloadOptions>): PayloadDecorator<T>;
/** Marks the parameter that gets the body as a list of this class. */
export function Payload<T>(list: ByType<readonly [Class<T>], PayloadOptions>): PayloadDecorator<T[]>;
/** Marks the parameter that gets the body as an instance of this class. */
export function Payload<T>(type: ByType<Class<T>, PayloadOptions>): PayloadDecorator<T>;
/** Marks the parameter that gets the converted body. Without it, that is the one with no other role. */
export function Payload(typeOrOptions?: PayloadType | StandardSchemaV1 | PayloadOptions): ParameterDecorator;
export function Payload(typeOrOptions?: object): ParameterDecorator {
  return parameters.decorator('Payload', { ...toOptions(typeOrOptions), kind: 'payload' });
}

/** The parameter gets one header, or `undefined` if the message lacks it. */
export function Header(name: string): ParameterDecorator {
  return parameters.decorator('Header', { kind: 'header', name });
}

/** The parameter gets all headers. */
export function Headers(): ParameterDecorator {
  return parameters.decorator('Headers', { kind: 'headers' });
}

/** The parameter gets the unconverted `Message`. Needed only where the compiler does not record that type. */
export function RawMessage(): ParameterDecorator {
  return parameters.decorator('RawMessage', { kind: 'message' });
}

/** The parameter gets the `Acknowledgment`. Needed only where the compiler does not record that type. */
export function Ack(): ParameterDecorator {
  return parameters.decorator('Ack', { kind: 'acknowledgment' });
}

/** The parameter gets the delivery's `AbortSignal`. Needed only where the compiler does not record that type. */
export function Signal(): ParameterDecorator {
  return parameters.decorator('Signal', { kind: 'signal' });
}

/** Sends the handler's result to `'exchange/key'` or a queue, when the message has no `replyTo` of its own. */
export function SendTo(address?: string): ClassDecorator & MethodDecorator {
  return replyAddresses.decorator('SendTo', { address });
}

/** Puts the listeners and topology beans of a class, or those of one method, on one of the named `connections`. */
export function OnConnection(name: string): ClassDecorator & MethodDecorator {
  return connectionNames.decorator('OnConnection', name);
}

function toOptions(given: unknown): PayloadOptions & Partial<ContractHandlerOptions> {
  if (given instanceof Contract) return { contract: given };
  if (isSchema(given)) return { schema: given };
  return typeof given === 'object' && !Array.isArray(given)
    ? (given as PayloadOptions)
    : { type: given as PayloadType };
}
