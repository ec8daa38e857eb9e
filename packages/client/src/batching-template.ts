import type { ConnectionFactory } from './connection-factory.js';
import { canShareBatch, packBatch } from './conversion/index.js';
import type { Message } from './message.js';
import { resolveClientOptions } from './options/resolve.js';
import type { BatchingOptions, TemplateOptions } from './options/types.js';
import { type Outgoing, RabbitTemplate } from './rabbit-template.js';
import { footprintOf, heldByHooks, releaseReadBuffer } from './sending/footprint.js';
import { ignore } from './support/async.js';
import type { SendOptions } from './template/send-options.js';

const LENGTH_PREFIX_BYTES = 4;

/** Messages for one exchange and key. They share one confirm, and so one promise. */
class OpenBatch {
  readonly messages: Message[] = [];
  readonly confirmed: Promise<void>;
  bytes = 0;
  /** What its messages count against `maxPendingBytes` until they are packed. */
  reserved = 0;
  /** The part of that which interceptors keep alive until the batch has settled. */
  heldByHooks = 0;
  follow!: (send: Promise<void>) => void;

  constructor(
    readonly first: Outgoing,
    readonly cancelTimer: () => void,
  ) {
    this.confirmed = new Promise((resolve) => {
      this.follow = resolve;
    });
  }

  accepts({ message, mandatory }: Outgoing): boolean {
    const { first } = this;
    return (
      mandatory === first.mandatory &&
      message.properties.persistent === first.message.properties.persistent &&
      canShareBatch(first.message, message)
    );
  }
}

/** A batch has one set of properties, so a message with any of its own travels alone. */
function isBatchable({ message: { properties: own }, uniqueId }: Outgoing, options: SendOptions): boolean {
  const others =
    own.correlationId ??
    own.replyTo ??
    own.priority ??
    own.expiration ??
    own.timestamp ??
    own.type ??
    own.userId ??
    own.appId;
  if (others !== undefined || own.delay !== undefined || options.signal || options.compression) return false;
  return own.messageId === undefined || uniqueId === true;
}

/**
 * Packs sends to the same exchange and key into one message, in Spring's batch format. Listeners unpack it. Each
 * send's promise resolves when the broker has confirmed its batch.
 */
export class BatchingRabbitTemplate extends RabbitTemplate {
  private readonly limits: Required<BatchingOptions>;
  private readonly batches = new Map<string, Map<string, OpenBatch>>();

  /** `options` override the connection factory's `batching` and `template` options. */
  constructor(
    connectionFactory: ConnectionFactory,
    options: BatchingOptions & {
      /** The defaults of this template's sends and requests. Default: the connection factory's `template`. */
      template?: TemplateOptions;
    } = {},
  ) {
    const { template, ...limits } = options;
    super(connectionFactory, template);
    this.limits = resolveClientOptions({ batching: { ...this.parts.settings.batching, ...limits } }).batching;
  }

  /** Sends every open batch now. Resolves when they have settled; their senders get any errors. */
  async flush(): Promise<void> {
    const { line } = this.parts;
    const open = this.releaseAll();
    if (line.isBusy) open.push(...(await line.passed().then(() => this.releaseAll())));
    await Promise.all(open.map((batch) => batch.confirmed.catch(ignore)));
  }

  protected override transmit(outgoing: Outgoing, options: SendOptions): Promise<void> {
    const { size, bufferLimit } = this.limits;
    const bytes = outgoing.message.body.length + LENGTH_PREFIX_BYTES;
    const batchable = isBatchable(outgoing, options);
    const memory = batchable ? footprintOf(outgoing.message) + heldByHooks(outgoing) : 0;
    if (batchable && !this.reserve(memory)) return Promise.reject(this.parts.sender.pending.fullError());
    let batch = this.batches.get(outgoing.exchange)?.get(outgoing.routingKey);
    if (batch && !(batchable && batch.bytes + bytes <= bufferLimit && batch.accepts(outgoing))) {
      this.release(batch);
      batch = undefined;
    }
    if (!batchable) return super.transmit(outgoing, options);
    batch ??= this.open(outgoing);
    releaseReadBuffer(outgoing.message);
    batch.messages.push(outgoing.message);
    batch.reserved += memory;
    if (outgoing.passedHooks) batch.heldByHooks += memory;
    batch.bytes += bytes;
    if (batch.messages.length >= size || batch.bytes >= bufferLimit) this.release(batch);
    return batch.confirmed;
  }

  /** Packed messages take less memory, so the open batches go out before a send is refused. */
  private reserve(memory: number): boolean {
    const { pending } = this.parts.sender;
    if (pending.reserve(memory)) return true;
    this.releaseAll();
    return pending.reserve(memory);
  }

  private open(first: Outgoing): OpenBatch {
    const release = (): void => this.release(batch);
    const { timeout } = this.limits;
    const immediate = timeout === 0 ? setImmediate(release) : undefined;
    const batch = new OpenBatch(
      first,
      immediate ? () => clearImmediate(immediate) : this.parts.clock.schedule(timeout, release),
    );
    this.batches.set(first.exchange, (this.batches.get(first.exchange) ?? new Map()).set(first.routingKey, batch));
    this.parts.buffers.add(this);
    return batch;
  }

  private releaseAll(): OpenBatch[] {
    const open = [...this.batches.values()].flatMap((byKey) => [...byKey.values()]);
    for (const batch of open) this.release(batch);
    return open;
  }

  private release(batch: OpenBatch): void {
    const { first } = batch;
    const byKey = this.batches.get(first.exchange);
    batch.cancelTimer();
    byKey?.delete(first.routingKey);
    if (byKey?.size === 0) this.batches.delete(first.exchange);
    if (this.batches.size === 0) this.parts.buffers.delete(this);
    try {
      batch.follow(this.sendPacked(batch));
    } catch (error) {
      this.parts.sender.pending.free(batch.reserved);
      batch.follow(Promise.reject(error));
    }
  }

  private sendPacked({ first, messages, reserved, heldByHooks: held }: OpenBatch): Promise<void> {
    const { sender } = this.parts;
    const { exchange, routingKey, mandatory } = first;
    const packed = { exchange, routingKey, mandatory, message: packBatch(messages) };
    const send = sender.createSend(packed, this.defaults.compression, first.uniqueId);
    send.takeOver(sender.pending, reserved - held);
    const free = (): void => sender.pending.free(held);
    if (held > 0) send.done.then(free, free);
    return sender.send(send);
  }
}
