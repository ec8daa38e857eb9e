export type MessageHeaders = Record<string, unknown>;

export const DELAY_HEADER = 'x-delay';
/** A quorum queue adds this to a message that has come back to it. */
export const DELIVERY_COUNT_HEADER = 'x-delivery-count';

/** A received header as a number, or 0. `Number` alone throws on a table that has a field named `toString`. */
export function headerNumber(value: unknown): number {
  return typeof value === 'object' ? 0 : Number(value) || 0;
}

/** Its property is not enumerable, so comparisons, logs and JSON pass over it. */
const HEADER_FRAME = Symbol('header frame');
/** Of a header frame's payload, these come before the properties: class, weight and body size. */
const BYTES_BEFORE_PROPERTIES = 12;

type Received = { [HEADER_FRAME]?: Buffer };

/** Bytes that start with the frame in which these properties, or those that they were cloned from, arrived. */
export function headerFrameOf(properties: Partial<MessageProperties>): Buffer | undefined {
  return (properties as Received)[HEADER_FRAME];
}

export function keepHeaderFrame(properties: MessageProperties, frame: Buffer): void {
  Object.defineProperty(properties, HEADER_FRAME, { value: frame, writable: true });
}

/** The bytes of the body and, on a received message, of the properties as they arrived. */
export function sizeOf({ body, properties }: Message): number {
  const frame = headerFrameOf(properties);
  return body.length + (frame ? frame.readUInt32BE(3) - BYTES_BEFORE_PROPERTIES : 0);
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

  constructor(values?: Partial<MessageProperties>) {
    if (!values) return;
    const { headers, ...others } = values;
    this.headers = { ...headers };
    Object.assign(this, others);
    const frame = headerFrameOf(values);
    if (frame) keepHeaderFrame(this, frame);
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
    return new MessageProperties(this);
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
