export type MessageHeaders = Record<string, unknown>;

export const DELAY_HEADER = 'x-delay';
/** A quorum queue adds this to a message that has come back to it. */
export const DELIVERY_COUNT_HEADER = 'x-delivery-count';
/** From RabbitMQ 4.3 this counts every return, and the other leaves out nacks and ack timeouts. */
export const ACQUIRED_COUNT_HEADER = 'x-acquired-count';

/** On a message that is sent on, they would pass for the counts of its next queue. */
export function removeReturnCounts({ headers }: MessageProperties): void {
  if (headers[DELIVERY_COUNT_HEADER] !== undefined) delete headers[DELIVERY_COUNT_HEADER];
  if (headers[ACQUIRED_COUNT_HEADER] !== undefined) delete headers[ACQUIRED_COUNT_HEADER];
}

/** A received header as a number, or 0. `Number` alone throws on a table that has a field named `toString`. */
export function headerNumber(value: unknown): number {
  return typeof value === 'object' ? 0 : Number(value) || 0;
}

/**
 * A message's properties as the broker sent them, a character for each byte. Text is the cheapest copy to make, and a
 * view would keep alive all that the socket read with it.
 */
export type WireForm = string;

/** How these properties, or those that they were cloned from, arrived. */
export let wireFormOf: (properties: Partial<MessageProperties>) => WireForm | undefined;
export let keepWireForm: (properties: MessageProperties, wireForm: WireForm | undefined) => void;

/** The bytes of the body and, on a received message, of the properties as they arrived. */
export function sizeOf({ body, properties }: Message): number {
  return body.length + (wireFormOf(properties)?.length ?? 0);
}

/** What travels beside a message's body and, on a received message, how it arrived. */
export class MessageProperties {
  contentType: string | undefined = undefined;
  contentEncoding: string | undefined = undefined;
  headers: MessageHeaders = {};
  /** Whether the broker keeps the message on disk. A send takes `undefined` as true. */
  persistent: boolean | undefined = undefined;
  priority: number | undefined = undefined;
  correlationId: string | undefined = undefined;
  replyTo: string | undefined = undefined;
  /** Milliseconds that the message may wait in a queue. */
  expiration: number | undefined = undefined;
  messageId: string | undefined = undefined;
  /** AMQP keeps whole seconds. */
  timestamp: Date | undefined = undefined;
  type: string | undefined = undefined;
  /** The broker refuses a send whose `userId` is not the connection's user. */
  userId: string | undefined = undefined;
  appId: string | undefined = undefined;

  receivedExchange: string | undefined = undefined;
  receivedRoutingKey: string | undefined = undefined;
  /** The delay that the sender asked for. Forwarding the message does not delay it again. */
  receivedDelay: number | undefined = undefined;
  /** The sender's `userId`, kept apart so that another user can forward the message. */
  receivedUserId: string | undefined = undefined;
  redelivered = false;
  deliveryTag: number | undefined = undefined;
  consumerQueue: string | undefined = undefined;
  /** How many attempts to handle the message have failed so far. */
  retryCount = 0;

  /** Comparisons, logs and JSON pass over a `#` field, and it costs far less than a property that is not enumerable. */
  #wireForm: WireForm | undefined = undefined;

  // Only code within the class can reach the field, and methods would become part of the public API.
  static {
    wireFormOf = (properties: Partial<MessageProperties>): WireForm | undefined =>
      #wireForm in properties ? properties.#wireForm : undefined;
    keepWireForm = (properties: MessageProperties, wireForm: WireForm | undefined): void => {
      properties.#wireForm = wireForm;
    };
  }

  constructor(values?: Partial<MessageProperties>) {
    if (!values) return;
    const { headers, ...others } = values;
    this.headers = { ...headers };
    Object.assign(this, others);
    this.#wireForm = wireFormOf(values);
  }

  /** Milliseconds to wait before the message is routed: the `x-delay` header. */
  get delay(): number | undefined {
    return this.headers[DELAY_HEADER] as number | undefined;
  }

  set delay(milliseconds: number | undefined) {
    if (milliseconds === undefined) this.removeHeader(DELAY_HEADER);
    else this.headers[DELAY_HEADER] = milliseconds;
  }

  getHeader<T = unknown>(name: string): T | undefined {
    return Object.hasOwn(this.headers, name) ? (this.headers[name] as T) : undefined;
  }

  setHeader(name: string, value: unknown): this {
    this.headers[name] = value;
    return this;
  }

  removeHeader(name: string): this {
    delete this.headers[name];
    return this;
  }

  /** A copy with headers of its own. What came from the broker and is left unchanged is sent on byte for byte. */
  clone(): MessageProperties {
    // Field by field, this takes a fraction of the time of Object.assign, and many handlers need one for each message.
    const copy = new MessageProperties();
    copy.contentType = this.contentType;
    copy.contentEncoding = this.contentEncoding;
    copy.persistent = this.persistent;
    copy.priority = this.priority;
    copy.correlationId = this.correlationId;
    copy.replyTo = this.replyTo;
    copy.expiration = this.expiration;
    copy.messageId = this.messageId;
    copy.timestamp = this.timestamp;
    copy.type = this.type;
    copy.userId = this.userId;
    copy.appId = this.appId;
    copy.receivedExchange = this.receivedExchange;
    copy.receivedRoutingKey = this.receivedRoutingKey;
    copy.receivedDelay = this.receivedDelay;
    copy.receivedUserId = this.receivedUserId;
    copy.redelivered = this.redelivered;
    copy.deliveryTag = this.deliveryTag;
    copy.consumerQueue = this.consumerQueue;
    copy.retryCount = this.retryCount;
    copy.headers = { ...this.headers };
    keepWireForm(copy, this.#wireForm);
    return copy;
  }
}

export class Message {
  body: Buffer;
  readonly properties: MessageProperties;

  constructor(body: Buffer, properties: Partial<MessageProperties> = new MessageProperties()) {
    this.body = body;
    this.properties = properties instanceof MessageProperties ? properties : new MessageProperties(properties);
  }
}

/** Changes a message between conversion and sending. */
export type MessagePostProcessor = (message: Message) => Message | Promise<Message>;
