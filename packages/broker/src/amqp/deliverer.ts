import type { Message } from '../model/message.js';
import type { ConsumerEvents } from '../model/session/consumer.js';
import { copyWhole } from '../model/wire/copy.js';
import { putUint32, Writer } from '../model/wire/writer.js';
import type { Connection } from './connection.js';
import { Method } from './protocol.js';

/** Sends one consumer its deliveries. */
export class Deliverer implements ConsumerEvents {
  /** The fields of `basic.deliver` up to the exchange, which seldom changes from one message to the next. */
  private fields: Buffer = Buffer.alloc(0);
  private exchange: string | undefined = undefined;

  constructor(
    private readonly connection: Connection,
    private readonly channel: number,
  ) {}

  deliver(message: Message, deliveryTag: number, redelivered: boolean, consumerTag: string): void {
    const { output } = this.connection;
    output.method(this.channel, Method.basicDeliver);
    if (message.exchange !== this.exchange) this.prepare(consumerTag, message.exchange);
    const { fields } = this;
    const at = output.advance(fields.length);
    const tagAt = at + 1 + (fields[0] as number);
    const { buffer } = output;
    copyWhole(fields, buffer, at);
    if (deliveryTag > 0xffffffff) putUint32(buffer, tagAt, Math.floor(deliveryTag / 2 ** 32));
    putUint32(buffer, tagAt + 4, deliveryTag);
    if (redelivered) buffer[tagAt + 8] = 1;
    output.shortString(message.routingKey).end().content(this.channel, message).send();
  }

  cancelled(consumerTag: string): void {
    if (!this.connection.understands('consumer_cancel_notify')) return;
    this.connection.sendMethod(this.channel, Method.basicCancel, (output) => output.shortString(consumerTag).uint8(1));
  }

  private prepare(consumerTag: string, exchange: string): void {
    this.exchange = exchange;
    this.fields = new Writer(128).shortString(consumerTag).uint64(0).uint8(0).shortString(exchange).finish();
  }
}
